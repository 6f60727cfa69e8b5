TRIALS ?= 100

.PHONY: kill-trials
kill-trials: test-setup ## Kill a random rank in each of TRIALS jobs, fill the disk in a fifth as many, and check the frames
	ORIEL_TEST_STRICT=1 go test -count=1 -timeout 0 -parallel 4 -v ./internal/e2e -run 'RandomRank|DiskFills' -trials $(TRIALS)
