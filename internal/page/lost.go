package page

// StayAttached says how the loss of a pasted tab can be avoided, and is empty for any other.
func (t *Tab) StayAttached() string {
	if conn, pasted := t.conn.(interface{ StayAttached() string }); pasted {
		return conn.StayAttached()
	}
	return ""
}

// LoadFailure is the browser's word for why the tab's last page did not load, such as
// net::ERR_CERT_AUTHORITY_INVALID, or empty if it did.
func (t *Tab) LoadFailure() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.loadFailure
}
