package setup

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and slim containers have no table of time zones.

	"github.com/chromedp/chromedp/device"
	"golang.org/x/text/language"
)

var sizePattern = regexp.MustCompile(`^(\d+)[x×](\d+)$`)

func parseDevice(name string) (device.Info, error) {
	const least, most = 100, 10_000
	plain := strings.NewReplacer(" ", "", "-", "", "_", "")
	key := plain.Replace(strings.ToLower(name))
	if size := sizePattern.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(name), " ", "")); size != nil {
		// A number too long to parse comes as the largest, which is out of range.
		width, _ := strconv.ParseInt(size[1], 10, 64)
		height, _ := strconv.ParseInt(size[2], 10, 64)
		if min(width, height) < least || max(width, height) > most {
			return device.Info{}, fmt.Errorf("device is %q; each side must be from %d to %d", name, least, most)
		}
		return device.Info{Name: fmt.Sprintf("%dx%d", width, height), Width: width, Height: height}, nil
	}
	switch key {
	case "phone", "mobile", "iphone":
		return device.IPhone15.Device(), nil
	case "android", "pixel":
		return device.Pixel5.Device(), nil
	case "tablet":
		return device.IPadMini.Device(), nil
	}
	for d := device.Reset + 1; d <= device.MotoG4landscape; d++ {
		if plain.Replace(strings.ToLower(d.String())) == key {
			return d.Device(), nil
		}
	}
	return device.Info{}, fmt.Errorf(`device %q is not known; use phone, tablet, a name such as "iPhone 15", "iPhone SE", "Pixel 5", `+
		`"Galaxy S9+" or "iPad Pro 11 landscape", or a size such as 390x844`, name)
}

func parseColorScheme(scheme string) (string, error) {
	if scheme = strings.ToLower(scheme); scheme != "dark" && scheme != "light" {
		return "", fmt.Errorf("color_scheme is %q; use dark or light", scheme)
	}
	return scheme, nil
}

func parseLocale(locale string) (string, error) {
	tag, err := language.Parse(locale)
	if base, _, _ := tag.Raw(); err != nil || base.String() == "und" {
		return "", fmt.Errorf("locale %q is not known; give a language tag such as de-DE", locale)
	}
	return tag.String(), nil
}

// parseTimezone is needed since Chrome checks only the first zone that a tab is given.
func parseTimezone(zone string) (string, error) {
	if _, err := time.LoadLocation(zone); err != nil || zone == "Local" || zone[0] < 'A' || zone[0] > 'Z' {
		return "", fmt.Errorf("timezone %q is not known; give a name such as Europe/Berlin or UTC, with its capitals", zone)
	}
	return zone, nil
}

func parsePosition(position string) (*[2]float64, error) {
	first, second, _ := strings.Cut(position, ",")
	latitude, badLatitude := strconv.ParseFloat(strings.TrimSpace(first), 64)
	longitude, badLongitude := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if onEarth := math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180; badLatitude != nil || badLongitude != nil || !onEarth {
		return nil, fmt.Errorf(`geolocation is %q; give a latitude up to ±90 and a longitude up to ±180, as in "52.52,13.40"`, position)
	}
	return &[2]float64{latitude, longitude}, nil
}

var permissions = []string{"geolocation", "notifications", "clipboard-read", "clipboard-write", "camera", "microphone", "midi", "persistent-storage"}

func withPermissions(granted, names []string) ([]string, error) {
	for _, name := range names {
		if name = strings.ToLower(strings.TrimSpace(name)); name == "" || slices.Contains(granted, name) {
			continue
		}
		if !slices.Contains(permissions, name) {
			return nil, fmt.Errorf("permission %q is not known; use %s", name, strings.Join(permissions, ", "))
		}
		granted = append(slices.Clip(granted), name)
	}
	return granted, nil
}
