package merge

import (
	"slices"

	"tabproof/verify"
)

// talked returns a report's channels under IDs that are unique in the step, and notes them for closeChannels.
func (d *document) talked(channels []verify.Channel) []verify.Channel {
	channels = slices.Clone(channels)
	for i := range channels {
		channels[i].ID = d.id + " " + channels[i].ID
		if !slices.Contains(d.channels, channels[i].ID) {
			d.channels = remember(d.channels, channels[i].ID)
		}
	}
	return channels
}

// closeChannels ends the sockets and streams of a document that has gone.
func (d *document) closeChannels() (closed []verify.Channel) {
	for _, id := range d.channels {
		closed = append(closed, verify.Channel{ID: id, Closed: true})
	}
	return closed
}

// asRequests returns each frame that the action's channel received, in the form of one that came late.
func asRequests(c verify.Channel) (requests []verify.Request) {
	for _, f := range c.Frames {
		if !f.Sent && !c.Loading && f.Body != "" {
			r := verify.Request{ID: c.ID, Method: "GET", URL: c.URL, Kind: "stream", Cause: verify.ByAction, Answered: true, Body: f.Body}
			if c.Socket {
				r.Method = ""
			}
			requests = append(requests, r)
		}
	}
	return requests
}
