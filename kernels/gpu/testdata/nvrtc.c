/* nvrtc FILE OPTION...: prints the PTX of a CUDA C file. */
#define _GNU_SOURCE
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

static void check(nvrtcResult result) {
	if (result == NVRTC_SUCCESS) return;
	fprintf(stderr, "%s\n", nvrtcGetErrorString(result));
	exit(1);
}

static void print(FILE *to, nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *), nvrtcResult (*get)(nvrtcProgram, char *)) {
	size_t size;
	check(measure(program, &size));
	char *text = malloc(size);
	check(get(program, text));
	fputs(text, to);
	free(text);
}

int main(int argc, const char **argv) {
	char *source;
	nvrtcProgram program;
	if (argc < 2 || asprintf(&source, "#include \"%s\"\n", argv[1]) < 0) return 2;
	check(nvrtcCreateProgram(&program, source, "oriel.cu", 0, NULL, NULL));
	nvrtcResult result = nvrtcCompileProgram(program, argc - 2, argv + 2);
	print(stderr, program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
	check(result);
	print(stdout, program, nvrtcGetPTXSize, nvrtcGetPTX);
	return 0;
}
