GO            ?= go
GOLANGCI_LINT ?= golangci-lint
TESTFLAGS     ?=
NATIVE        := backend/ibmmq/native

.PHONY: build build-mq test test-mq lint bench install

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o qdesk .

# The same program with IBM's MQ client, which must be installed.
build-mq:
	cd $(NATIVE) && $(GO) mod tidy && CGO_ENABLED=1 $(GO) build -trimpath -o $(CURDIR)/qdesk .

# The conformance suite on a real queue manager: over REST if QDESK_MQ_URL is set, over MQI if QDESK_MQ_CHANNEL or QDESK_MQ_CCDT is.
test-mq:
	@test -n "$$QDESK_MQ_URL$$QDESK_MQ_CHANNEL$$QDESK_MQ_CCDT" || { echo "set QDESK_MQ_URL, QDESK_MQ_CHANNEL or QDESK_MQ_CCDT; see docs/ibm-mq-native.md" >&2; exit 2; }
	test -z "$$QDESK_MQ_URL" || $(GO) test -count=1 -tags livemq -run RealQueueManager ./backend/ibmmq
	test -z "$$QDESK_MQ_CHANNEL$$QDESK_MQ_CCDT" || (cd $(NATIVE) && $(GO) mod tidy && CGO_ENABLED=1 $(GO) test -count=1 -tags livemq .)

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
