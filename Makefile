GO            ?= go
GOLANGCI_LINT ?= golangci-lint
TESTFLAGS     ?=
# e2e takes longest and mostly waits, so it starts first.
PACKAGES      ?= ./e2e ./...
REFERENCE     := docs/reference
NATIVE        := backend/ibmmq/native
VERSION       ?= $(shell git describe --tags --always --dirty 2>/dev/null)
STAMP          = -X qdesk/backend.version=$(VERSION)

.PHONY: build build-mq test test-mq lint bench docs install dist

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(STAMP)' -o qdesk .

# The same program with IBM's MQ client, which must be installed.
build-mq:
	cd $(NATIVE) && $(GO) mod tidy && CGO_ENABLED=1 $(GO) build -trimpath -ldflags '$(STAMP)' -o $(CURDIR)/qdesk .

# The conformance suite on a real queue manager: over REST if QDESK_MQ_URL is set, over MQI if QDESK_MQ_CHANNEL or QDESK_MQ_CCDT is.
test-mq:
	@test -n "$$QDESK_MQ_URL$$QDESK_MQ_CHANNEL$$QDESK_MQ_CCDT" || { echo "set QDESK_MQ_URL, QDESK_MQ_CHANNEL or QDESK_MQ_CCDT; see docs/tested.md" >&2; exit 2; }
	test -z "$$QDESK_MQ_URL" || $(GO) test -count=1 -tags livemq -run RealQueueManager ./backend/ibmmq
	test -z "$$QDESK_MQ_CHANNEL$$QDESK_MQ_CCDT" || (cd $(NATIVE) && $(GO) mod tidy && CGO_ENABLED=1 $(GO) test -count=1 -tags livemq .)

test:
	$(GO) test $(TESTFLAGS) $(PACKAGES)

# ./... leaves out folders that start with a dot.
lint:
	$(GOLANGCI_LINT) run ./... ./.ci/testreport

# One package at a time, so that benchmarks do not compete for the processor.
bench:
	$(GO) test -p 1 -run '^$$' -bench . -benchtime=1x -timeout 30m ./...

docs:
	$(GO) run ./packaging/reference $(REFERENCE)

install:
	CGO_ENABLED=0 $(GO) install -trimpath -ldflags '$(STAMP)' .

# TARGETS=linux/amd64 builds only that.
dist:
	GO='$(GO)' packaging/dist.sh '$(VERSION)' '-s -w $(STAMP)' $(TARGETS)
