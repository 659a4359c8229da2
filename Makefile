.PHONY: build demo test lint bench soak

build:
	CGO_ENABLED=0 go build -o bin/bitween ./cmd/bitween

demo:
	@go run ./examples/demo

# The race detector needs a C compiler; without one the tests run without it, except in CI.
RACE := $(if $(CI)$(filter 1,$(shell go env CGO_ENABLED)),-race)

# The tests of the built binary mostly wait, so more of them run at once than there are cores.
GO_TEST = RAPID_SEED=$${RAPID_SEED:-1} go run ./test/servers/with go test $(RACE) -count=1 -parallel 12 -timeout 9m

test: lint
	$(GO_TEST) ./...
	BITWEEN_TEST_STORE=postgres $(GO_TEST) ./internal/store ./test

lint:
	tools="$$(scripts/install.sh golangci-lint)" && PATH="$$tools:$$PATH" golangci-lint run

bench:
	@go run ./bench $(ARGS)

soak:
	go test ./test/soak -count=1 -v -timeout 2h -messages 1000000 -faults 200 $(ARGS)
