package step

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWaitsAddUpByName(t *testing.T) {
	var w Waits
	now := time.Now()
	for _, turn := range []struct {
		what string
		ms   int
	}{{"the target", 0}, {"POST /save", 30}, {"rendering", 2}, {"POST /save", 10}, {"", 500}, {"quiet", 250}, {"", 0}} {
		w.turn(turn.what, now)
		now = now.Add(time.Duration(turn.ms) * time.Millisecond)
	}
	if got, want := w.String(), "POST /save 40 ms, rendering 2 ms, quiet 250 ms"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWaitsAreBounded(t *testing.T) {
	var w Waits
	now := time.Now()
	for n := range maxWaits + 6 {
		w.turn(fmt.Sprint("GET /", n), now.Add(time.Duration(n)*time.Millisecond))
	}
	if got := w.String(); strings.Count(got, "GET") != maxWaits || !strings.HasSuffix(got, ", others 5 ms") {
		t.Errorf("got %q", got)
	}
}
