package shell

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"tabproof/internal/daemon"
)

// saveFiles writes a reply's pictures, or its PDF, where the command asked. It returns the reply with their names under files.
func (c *Call) saveFiles(images []daemon.Image, body object, plain string) (object, string, error) {
	var files []string
	var err error
	switch {
	case len(images) > 0:
		files, err = c.saveImages(images)
	case c.file != "" && body.has("path"):
		files, err, body = []string{c.file}, move(body.text("path"), c.file), body.without("path")
	default:
		return body, plain, nil
	}
	if err != nil {
		return nil, "", badf("cannot save it (%v); give a file that you can write", err)
	}
	if body = append(object{{"files", encode(files)}}, body...); plain != "" {
		body = append(body, member{"note", encode(plain)})
	}
	return body, "", nil
}

// saveImages names the parts of a long page page.png, page-2.png and so on.
func (c *Call) saveImages(images []daemon.Image) (files []string, err error) {
	first := c.file
	if first == "" { // It came from `tabproof call`.
		dir, err := os.MkdirTemp("", "screenshot-")
		if err != nil {
			return nil, err
		}
		first = filepath.Join(dir, "page."+strings.TrimPrefix(images[0].Type, "image/"))
	}
	extension := filepath.Ext(first)
	for i, picture := range images {
		file := first
		if i > 0 {
			file = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(first, extension), i+1, extension)
		}
		data, err := inFormat(picture, strings.ToLower(extension))
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, data, 0o666); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// inFormat makes a picture what its file's name says, since programs that read it go by the name.
func inFormat(picture daemon.Image, extension string) ([]byte, error) {
	wanted := map[string]string{".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}[extension]
	if wanted == "" || wanted == picture.Type {
		return picture.Data, nil
	}
	pixels, _, err := image.Decode(bytes.NewReader(picture.Data))
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if wanted == "image/png" {
		err = png.Encode(&data, pixels)
	} else {
		err = jpeg.Encode(&data, pixels, &jpeg.Options{Quality: 90})
	}
	return data.Bytes(), err
}

// move copies, since a rename fails between file systems.
func move(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o666); err != nil {
		return fmt.Errorf("%w; it is still in %s", err, from)
	}
	if sameFile(from, to) {
		return nil
	}
	return os.Remove(from)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
