# Each target installs what it lacks, and says so: see .ci/setup.

export PATH := $(CURDIR)/.tools/bin:$(PATH)

# The property tests draw the same inputs each time. Give another seed to explore: make check RAPID_SEED=7
export RAPID_SEED ?= 1

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SYSTEMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# npm writes this file at the end of each install.
MODULES := node_modules/.package-lock.json

# The tiers of tests: docs/contributing.md explains them. A new package is picked up by where it stands.
#   IN_PROCESS  drive a browser from the test program itself
#   UNIT        need no browser: the layout test, and all else outside test/ but snippet
#   FEATURES    go through the binary: those under test/ that have no line of their own below
IN_PROCESS := tabproof/cdp tabproof/internal/extension
UNIT = $(filter-out tabproof/test/% tabproof/snippet $(IN_PROCESS),$(shell go list ./...))
FEATURES = $(filter-out tabproof/test tabproof/test/smoke tabproof/test/verdicts,$(shell go list ./test/...))

.PHONY: build demo check test test-all lint format bench field stress dist clean node

build:
	CGO_ENABLED=0 go build -o tabproof ./cmd/tabproof

demo: build
	@.ci/setup chromium
	./tabproof demo

check:
	@.ci/setup chromium desktop fonts cc
	go test -race $(ARGS) $(UNIT)
	@go build ./...
	go test -count 1 -p 2 -skip /Firefox $(ARGS) ./snippet ./test/smoke ./test/published ./test/harness ./test/field ./test/internal/...

# Browsers that compete for the processor miss their deadlines. So the compiler is done before
# they start, two packages run at a time, and the verdict cases, which are timed, run last and alone.
test: test/apps/$(MODULES)
	@.ci/setup chromium firefox desktop fonts cc
	go test -race $(ARGS) $(UNIT)
	@go build -race ./... && go build ./...
	go test -race -count 1 -p 2 $(ARGS) $(IN_PROCESS) ./test/smoke
	go test -count 1 -p 2 -timeout 20m $(ARGS) ./snippet $(FEATURES)
	go test -count 1 -parallel 4 -timeout 30m $(ARGS) ./test/verdicts

# The first run leaves the compiled PDF engine in test/.build. Under -race, compiling it takes minutes.
test-all: test/apps/$(MODULES)
	@.ci/setup chromium firefox desktop fonts cc
	go test -count 1 -run TestDocumentPDF ./test/documents
	TEST_ALL=1 go test -race -tags stress -count 1 -p 1 -parallel 1 -timeout 70m $(ARGS) ./...

# The linter's cache holds findings with their absolute paths. Shared between two checkouts,
# it would report one's findings in the other, where their nolint comments cannot be read.
lint format: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/cache

lint: snippet/$(MODULES) test/apps/$(MODULES)
	@.ci/setup linter
	.tools/bin/golangci-lint run --allow-parallel-runners
	snippet/node_modules/.bin/biome check --error-on-warnings
	snippet/node_modules/.bin/tsc -p snippet
	snippet/node_modules/.bin/tsc -p internal/playwright/helpers

format: snippet/$(MODULES)
	@.ci/setup linter
	.tools/bin/golangci-lint fmt
	snippet/node_modules/.bin/biome check --write

bench: test/apps/$(MODULES) test/bench/$(MODULES)
	@.ci/setup chromium desktop fonts
	@CGO_ENABLED=0 go run ./test/bench $(ARGS)

# The program installs the applications that it is asked to play.
field:
	@.ci/setup chromium fonts
	@go run ./test/field $(ARGS)

stress:
	@.ci/setup chromium fonts cc
	go test -race -tags stress -count 1 -timeout 45m -run Stress -v $(ARGS) -p 1 ./test/stress ./test/extension

dist:
	@.ci/setup zip
	rm -rf dist
	@set -e; binaries=; for system in $(SYSTEMS); do \
		os=$${system%/*} arch=$${system#*/}; name=tabproof-$(subst /,-,$(VERSION))-$$os-$$arch; \
		echo "building $$name"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' \
			-o dist/$$name/ ./cmd/tabproof; \
		binaries="$$binaries $$system=$$(echo dist/$$name/tabproof*)"; \
		cp -R README.md LICENSE docs dist/$$name; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); \
		else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
	done; \
	go run ./internal/npmpack '$(VERSION)' dist/npm $$binaries
	rm -r dist/tabproof-*/
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) tabproof-* npm/* > SHA256SUMS

clean:
	rm -rf tabproof dist .tools test/.build snippet/node_modules test/*/node_modules

node:
	@.ci/setup node

%/$(MODULES): %/package-lock.json | node
	@echo "setup: installing the npm packages of $* into $*/node_modules"
	@cd $* && npm ci --silent --ignore-scripts --no-audit --no-fund
