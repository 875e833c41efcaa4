GO            ?= go
GOLANGCI_LINT ?= golangci-lint
TESTFLAGS     ?=

.PHONY: build test lint bench install

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o qdesk .

test:
	$(GO) test $(TESTFLAGS) ./...

# ./... leaves out folders that start with a dot.
lint:
	$(GOLANGCI_LINT) run ./... ./.ci/testreport

# One package at a time, so that benchmarks do not compete for the processor.
bench:
	$(GO) test -p 1 -run '^$$' -bench . -benchtime=1x -timeout 30m ./...

install:
	CGO_ENABLED=0 $(GO) install -trimpath .
