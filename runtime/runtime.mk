.PHONY: test-large

test-large: ## Send a payload past 4 GiB every way, and try ten times the simulator's seeds (needs 10 GiB)
	LARGE_PAYLOAD=4295000008 $(GO) test -count=1 -timeout 60m -parallel 1 ./runtime/promise -run LargePayload
	$(GO) test -count=1 -timeout 60m ./runtime/sim -scale 10
