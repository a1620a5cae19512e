package htmlreport

import (
	"encoding/base64"
	"html/template"
	"slices"

	"tabproof/internal/jsonfile"
)

// MaxPictureBytes bounds the pictures of one report together, so that a run in which a thousand
// flows fail still gives a file that a browser opens and a CI system keeps.
const MaxPictureBytes = 16 << 20

// fitPictures drops the pictures that do not fit in MaxPictureBytes, and counts them. The first
// groups, which are the worst, keep theirs.
func fitPictures(groups []Group) (dropped int) {
	room := MaxPictureBytes
	for g := range groups {
		items := slices.Clone(groups[g].Items) // The caller's stay as they are.
		for i := range items {
			var err error
			if items[i].PictureFile != "" {
				items[i].Picture, err = jsonfile.ReadBytes(items[i].PictureFile, room)
			}
			if size := len(items[i].Picture); err == nil && size <= room {
				room -= size
			} else {
				items[i].Picture = nil
				dropped++
			}
		}
		groups[g].Items = items
	}
	return dropped
}

func dataURL(png []byte) template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png)) //nolint:gosec // Base64 holds no markup.
}
