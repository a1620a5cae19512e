package main

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"

	"tabproof/internal/settings"
)

var flagGroups = []kong.Group{
	{Key: shellGroup, Title: "Drive a browser from a shell:"},
	{Key: "checks", Title: "Checks (all must hold, and each is repeatable):"},
	{Key: "general", Title: "Settings (each is also TABPROOF_<NAME>, and a key of settings.json in the home folder):"},
	{Key: "browser", Title: "Browser:"},
	{Key: "safety", Title: "Safety:"},
}

// flags are the settings as flags. Package settings parses their values, so
// that a flag, a variable and the file take the same spellings.
type flags struct {
	Home          string   `name:"home" group:"general" placeholder:"DIR" help:"Folder for all state (default: tabproof in your config folder)."`
	Port          string   `name:"port" group:"general" placeholder:"7878" help:"Port on 127.0.0.1; the next free one if it is taken, 0 for any."`
	Timeout       string   `name:"timeout" group:"general" placeholder:"5s" help:"Time for a step. Launching and opening a page get 30s."`
	IgnoreRequest []string `name:"ignore-request" group:"general" sep:"none" placeholder:"TEXT" help:"A failed request whose URL contains this is not an error. Repeatable."`
	Fallback      string   `name:"fallback" group:"general" placeholder:"ask|auto" help:"auto redoes a pasted tab's no_effect action in managed Chrome, unasked; an unseen effect could then happen twice."`
	Traces        *bool    `name:"traces" group:"general" negatable:"" help:"Keep each step on disk (default: on)."`
	Debug         *bool    `name:"debug" group:"general" help:"Log calls, steps with what each waited for, and the browser's life to standard error."`

	Headless     *bool  `name:"headless" group:"browser" negatable:"" help:"Show no window (default: only when there is no display)."`
	Chrome       string `name:"chrome" group:"browser" placeholder:"PATH" help:"Chrome, Chromium or Edge (default: the first found)."`
	CDPURL       string `name:"cdp-url" group:"browser" placeholder:"URL" help:"Use a browser that runs elsewhere, and leave it running."`
	Viewport     string `name:"viewport" group:"browser" placeholder:"1280x800" help:"Size of a managed tab."`
	StorageState string `name:"storage-state" group:"browser" placeholder:"FILE" help:"Cookies and storage to start from, in Playwright's format."`

	ChromeArg         switches `name:"chrome-arg" group:"browser" placeholder:"--SWITCH" help:"A further switch for Chrome. Repeatable."`
	Proxy             string   `name:"proxy" group:"browser" placeholder:"URL" help:"Send Chrome's requests through this http, https or socks5 proxy."`
	IgnoreHTTPSErrors *bool    `name:"ignore-https-errors" group:"browser" help:"Accept any certificate, such as a development server's."`

	AllowEval   *bool    `name:"allow-eval" group:"safety" help:"Permit js: and fetch: reads."`
	RefsOnly    *bool    `name:"refs-only" group:"safety" help:"An agent's actions take only refs."`
	FullURLs    *bool    `name:"full-urls" group:"safety" help:"Keep queries and fragments in replies."`
	Files       []string `name:"files" group:"safety" sep:"none" placeholder:"DIR" help:"Where uploads and file: pages may come from (default: the client's roots). Repeatable."`
	AllowOrigin []string `name:"allow-origin" group:"safety" placeholder:"ORIGIN" help:"Open and act on only these origins. Repeatable."`
	Confirm     string   `name:"confirm" group:"safety" placeholder:"never|risky|always" help:"Which steps a person approves first (default: never)."`
	Secrets     string   `name:"secrets" group:"safety" placeholder:"FILE" help:"Values for $${NAME}, typed only into their own origin and masked in replies."`
}

// switches is a list whose items begin with dashes. As a plain list, kong would take the
// second word of "--chrome-arg --no-sandbox" for a flag of ours.
type switches []string

// Decode takes the next word, whatever it looks like.
func (s *switches) Decode(ctx *kong.DecodeContext) error {
	word := ctx.Scan.Pop()
	if word.IsEOL() {
		return errors.New("give one of Chrome's switches, such as --chrome-arg=--lang=de")
	}
	*s = append(*s, fmt.Sprint(word.Value))
	return nil
}

// given lists the flags that were given.
func (f flags) given() settings.Given {
	given := settings.Given{}
	for field, value := range reflect.ValueOf(f).Fields() {
		if value.IsZero() {
			continue
		}
		if value.Kind() == reflect.Slice {
			given[field.Tag.Get("name")] = nil // --allow-origin "" is an empty list, which must be seen to be refused.
			for _, item := range value.Seq2() {
				given[field.Tag.Get("name")] = append(given[field.Tag.Get("name")], item.String())
			}
		} else {
			given[field.Tag.Get("name")] = []string{fmt.Sprint(reflect.Indirect(value))}
		}
	}
	return given
}
