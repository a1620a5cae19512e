// Package snippet holds the page agent and the extension in TypeScript, bundles
// them, and defines the Go types of their messages.
package snippet

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

//go:embed agent badge pasted refusal extension/*.ts
var sources embed.FS

var managedAgent = sync.OnceValues(func() (string, error) { return bundle("agent/managed.ts") })

// Agent returns the script that a CDP connection runs in every new document,
// after adding Binding. Running it twice in a document is harmless.
func Agent() (string, error) { return managedAgent() }

func bundle(entry string) (string, error) { return Bundle(sources, entry) }

// Bundle compiles the TypeScript entry point in files, with its relative
// imports, into one minified, immediately invoked function.
func Bundle(files fs.FS, entry string) (string, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints:       []string{entry},
		Bundle:            true,
		Format:            api.FormatIIFE,
		Target:            api.ES2022,
		Banner:            map[string]string{"js": `"use strict";`},
		MinifyWhitespace:  true,
		MinifyIdentifiers: true,
		MinifySyntax:      true,
		LogLevel:          api.LogLevelSilent,
		Plugins:           []api.Plugin{{Name: "embedded", Setup: func(b api.PluginBuild) { loadFrom(files, b) }}},
	})
	if len(result.Errors) > 0 {
		messages := api.FormatMessages(result.Errors, api.FormatMessagesOptions{Kind: api.ErrorMessage})
		return "", fmt.Errorf("bundle %s: %s", entry, messages[0])
	}
	return string(result.OutputFiles[0].Contents), nil
}

func loadFrom(files fs.FS, build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		file := path.Join(path.Dir(args.Importer), args.Path)
		if path.Ext(file) != ".ts" {
			file += ".ts"
		}
		return api.OnResolveResult{Path: file, Namespace: "tabproof"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		source, err := fs.ReadFile(files, args.Path)
		return api.OnLoadResult{Contents: new(string(source)), Loader: api.LoaderTS}, err
	})
}
