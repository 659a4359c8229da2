.PHONY: build release demo test all-tests idle-lint lint bench profile soak console test-console time-pages

# The race detector needs a C compiler; without one the tests run without it, except in CI.
# It leaves out SQLite, which is translated C and would take most of the time.
RACE := $(if $(CI)$(filter 1,$(shell go env CGO_ENABLED)),-race -gcflags=modernc.org/sqlite/lib=-race=false)
# All else is compiled one way, so that it shares the build cache.
export CGO_ENABLED = 0

# cmd/bitween/default.pgo would have every package compiled once more.
demo test test-console profile: export GOFLAGS += -pgo=off
# Only a debugger reads DWARF, and writing it is a tenth of the compiler's time. The linter runs vet.
test: export GOFLAGS += -gcflags=all=-dwarf=false -vet=off

build:
	go build -o bin/bitween ./cmd/bitween

VERSION ?= $(shell git describe --tags --always --dirty)

# The console's packages are needed for their licences.
release: console/node_modules
	go run ./scripts/release -version '$(VERSION)' $(ARGS)

demo:
	@go run ./examples/demo

# The tests of the built binary mostly wait, so more of them run at once than there are cores.
GO_TEST = RAPID_SEED=$${RAPID_SEED:-1} go run ./test/servers/with env $(if $(RACE),CGO_ENABLED=1) go test $(RACE) -count=1 -parallel 12 -timeout 9m

# These fill memory on one goroutine, which the race detector only makes ten times slower.
HUGE = RunawayExpressionsEnd|LargeJobsFit|BodiesPastTheLimits
# These are about an adapter and ask nothing of the store that others do not, so one run is enough.
ADAPTER_ONLY = RabbitMQAccess|TestAndDiscover|MemoryAlarm|TestMQTT|TestAMQP10|TestHTTP|SQS|SNS|DeadLetterQueue|BrokerRestart|Kafka(Logins|Records|Gateways|ThatIsLost)

# The tests and the linter need the same packages, so those are installed and compiled first, once.
test: console/node_modules build
	@$(MAKE) --no-print-directory -j2 all-tests idle-lint

# It takes only the processor time that the tests leave while they wait.
idle-lint:
	@nice -n 19 $(MAKE) --no-print-directory lint

all-tests: test-console
	go test -count=1 -run '$(HUGE)' ./internal/expr ./internal/format
	$(GO_TEST) -skip '$(HUGE)' ./...
	BITWEEN_TEST_STORE=postgres $(GO_TEST) -skip '$(ADAPTER_ONLY)' ./test ./internal/store ./internal/pipeline

# The linter's cache holds paths, so one that is shared with another checkout reports that one's files.
lint: console/node_modules
	tools="$$(scripts/install.sh golangci-lint)" && PATH="$$tools:$$PATH" GOLANGCI_LINT_CACHE="$$(go env GOCACHE)-lint$(CURDIR)" golangci-lint run
	$(NPM) run lint

NPM = tools="$$(scripts/install.sh node)" && PATH="$$tools:$$PATH" npm --silent --prefix console

console/node_modules: console/package-lock.json
	$(NPM) ci --ignore-scripts
	touch $@

console: console/node_modules
	$(NPM) run build

test-console: console/node_modules build
	$(NPM) run build -- --check
	browser="$$(scripts/install.sh chromium)" && tools="$$(scripts/install.sh node)" && \
		PATH="$$tools:$$PATH:$$browser" go run ./test/servers/with npm --silent --prefix console test

time-pages: console/node_modules
	browser="$$(scripts/install.sh chromium)" && export PATH="$$PATH:$$browser" && $(NPM) run time-pages -- $(ARGS)

bench:
	@go run ./bench $(ARGS)

# What the compiler optimizes for. -trimpath, and naming bin/bitween, keep this machine's paths out of it.
profile: build
	dir=$$(mktemp -d) && for job in relay http-in http-out kafka database; do for store in SQLite PostgreSQL; do \
		GOFLAGS='-trimpath -pgo=off' BITWEEN_CPU_PROFILE=$$dir/$$job-$$store go run ./bench -rounds 1 -only "Bitween, $$store" $$job || exit; done; done && \
		go tool pprof -symbolize=none -proto bin/bitween $$dir/* > cmd/bitween/default.pgo

soak:
	go test ./test/soak -count=1 -v -timeout 2h -messages 1000000 -faults 200 $(ARGS)
