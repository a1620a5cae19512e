// Package guard is the user's safety policy: which origins may be driven, what
// a person must approve, and which values never come back in the clear.
package guard

import (
	"slices"

	"tabproof/internal/step"
	"tabproof/verify"
)

// Options are the safety settings. The zero value allows every origin, asks
// for no approval and knows no secret.
type Options struct {
	// SecretsFile is the path of {"NAME":{"value","origin"}}.
	SecretsFile string
	// AllowOrigins, if not empty, are the only origins to open or act on.
	AllowOrigins []string
	// Confirm is never (or empty), risky or always.
	Confirm string
}

// Guard implements step.Guard, and is safe for concurrent use.
type Guard struct {
	secrets map[string]secret
	allowed []originPattern
	confirm string
	masker
	approvals
}

var _ step.Guard = (*Guard)(nil)

// New validates the options and reads the secrets. Its errors are a *verify.Error.
func New(options Options) (*Guard, error) {
	if !slices.Contains([]string{"", "never", "risky", "always"}, options.Confirm) {
		return nil, verify.Errorf(verify.BadArgument, "--confirm is %q; use never, risky or always", options.Confirm)
	}
	g := &Guard{confirm: options.Confirm}
	for _, source := range options.AllowOrigins {
		pattern, err := parseOriginPattern(source)
		if err != nil {
			return nil, verify.Errorf(verify.BadArgument, "--allow-origin: %v", err)
		}
		g.allowed = append(g.allowed, pattern)
	}
	if options.SecretsFile == "" {
		return g, nil
	}
	var err error
	if g.secrets, err = readSecrets(options.SecretsFile); err != nil {
		return nil, verify.Errorf(verify.BadArgument, "--secrets %s: %v", options.SecretsFile, err)
	}
	for _, s := range g.secrets {
		g.add(s.value, true)
	}
	return g, nil
}
