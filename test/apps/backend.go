package apps

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"tabproof/test/harness"
)

// latency is long enough for an optimistic update to be drawn before its answer.
const latency = 60 * time.Millisecond

// Backend keeps the apps' records, in collections under /api/NAME. It holds the
// truth that verdicts are compared with.
type Backend struct {
	*harness.Site

	mu       sync.Mutex // guards the rest
	records  map[string][]harness.Args
	lastID   int
	refusing bool
}

func newBackend(t harness.TB) *Backend {
	b := &Backend{Site: harness.NewSite(t, nil)}
	b.Reset()
	b.Handle("/api/{collection}", b.serve)
	b.Handle("/api/{collection}/{id}", b.serve)
	return b
}

// Reset puts back the records that the apps start with.
func (b *Backend) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.records, b.refusing = map[string][]harness.Args{}, false
	b.addLocked("tasks", harness.Args{"title": "Water the plants"})
	b.addLocked("tasks", harness.Args{"title": "Book the train"})
	b.addLocked("contacts", harness.Args{"name": "Old supplier", "country": "fr"})
	for n := 1; n <= 12; n++ {
		b.addLocked("members", harness.Args{"name": fmt.Sprint("Member ", n), "email": fmt.Sprintf("m%d@example.test", n), "role": "Viewer"})
	}
}

// Refuse sets whether writes are answered with 503, and change nothing.
func (b *Backend) Refuse(refuse bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refusing = refuse
}

// Stored returns all the records as JSON, with the keys of each in order.
func (b *Backend) Stored() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	data, _ := json.Marshal(b.records) // They came from JSON.
	return string(data)
}

func (b *Backend) addLocked(collection string, record harness.Args) {
	b.lastID++
	record["id"] = fmt.Sprint(b.lastID)
	b.records[collection] = append(b.records[collection], record)
}

func (b *Backend) serve(w http.ResponseWriter, r *http.Request) {
	record := harness.Args{}
	_ = json.NewDecoder(r.Body).Decode(&record) // GET and DELETE have no body.
	time.Sleep(latency)
	b.mu.Lock()
	defer b.mu.Unlock()
	collection := r.PathValue("collection")
	records := b.records[collection]
	at := slices.IndexFunc(records, func(other harness.Args) bool { return other["id"] == r.PathValue("id") })
	status, answer := http.StatusOK, any(record)
	switch {
	case r.Method == http.MethodGet:
		answer = append([]harness.Args{}, records...)
	case b.refusing:
		status, answer = http.StatusServiceUnavailable, harness.Args{"message": "The database is read-only"}
	case r.Method == http.MethodPost:
		b.addLocked(collection, record)
	case at < 0:
		status, answer = http.StatusNotFound, harness.Args{"message": "No such record"}
	case r.Method == http.MethodDelete:
		b.records[collection] = slices.Delete(records, at, at+1)
	default:
		maps.Copy(records[at], record)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}
