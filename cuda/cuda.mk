.PHONY: ptx gpu-check

ptx: ## Compile the CUDA kernels to kernels/gpu/kernels.ptx, with NVRTC
	@scripts/setup.sh cuda
	ORIEL_TEST_STRICT=1 go test -count=1 ./kernels/gpu -run TestGeneratedFilesAreCurrent -update

gpu-check: ## Build build/gpu-check, a folder that checks and times oriel on a GPU machine
	@rm -rf build/gpu-check
	@scripts/gpu-check/build.sh build/gpu-check
