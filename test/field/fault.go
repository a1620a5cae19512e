package main

import (
	"fmt"
	"slices"
)

// fault is a way of spoiling a write. The zero value spoils nothing.
type fault string

const (
	status500  fault = "500"
	status403  fault = "403"
	dropped    fault = "dropped"     // the connection or the socket is cut
	unanswered fault = "unanswered"  // a socket's message is lost, and the socket stays open
	expired    fault = "expired"     // every request loses its session cookies
	staleToken fault = "stale-token" // the CSRF token is changed
	database   fault = "database"    // the database refuses the application's write
	swallowed  fault = "swallowed"   // the write is answered as a success, and is not made
)

var allFaults = []fault{status500, status403, dropped, unanswered, expired, staleToken, database, swallowed}

func (f *fault) UnmarshalText(text []byte) error {
	if *f = fault(text); !slices.Contains(allFaults, *f) {
		return fmt.Errorf("there is no fault %q: choose from %v", text, allFaults)
	}
	return nil
}

// mayRepeat reports whether browsers or applications send such a write again by themselves.
func (f fault) mayRepeat() bool { return f == dropped || f == expired || f == staleToken }

// hasNoStatus reports whether the fault can come with no failed request to show
// for it. A step with no check is then at most risk of passing, so that is played too.
func (f fault) hasNoStatus(overSocket bool) bool {
	return f == expired || f == database || overSocket && f != swallowed
}
