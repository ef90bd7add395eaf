# A TensorFlow op with CPU and GPU kernels. In a project that has the environment:
#
#     make NAME=tf23-cuda10-customop check
#
# The GPU kernel is built where there is an nvcc for the stack's CUDA. CAPABILITY=8.6 chooses its architecture.

NAME ?=
ENVGEN ?= envgen
RUN := $(ENVGEN) run $(NAME) --

soft_clip.so:

# Asked on every run, and replaced only when it differs, so that another stack rebuilds everything.
flags.mk: FORCE
	@$(ENVGEN) flags $(NAME) --format make $(if $(CAPABILITY),--compute-capability $(CAPABILITY)) > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

ifneq ($(MAKECMDGOALS),clean)
include flags.mk
endif

GPU_OBJECTS := $(if $(ENVGEN_NVCC),soft_clip_gpu.o)

soft_clip.so: soft_clip.cc soft_clip.h flags.mk $(GPU_OBJECTS)
	$(RUN) $(ENVGEN_CXX) -shared -O2 -w $(ENVGEN_CXXFLAGS) $(if $(GPU_OBJECTS),-DWITH_GPU) -o $@ \
	  soft_clip.cc $(GPU_OBJECTS) $(ENVGEN_LDFLAGS) $(if $(GPU_OBJECTS),$(ENVGEN_CUDA_LDFLAGS))

soft_clip_gpu.o: soft_clip_gpu.cu soft_clip.h flags.mk
	$(RUN) $(ENVGEN_NVCC) -c -O2 -w $(ENVGEN_NVCCFLAGS) -o $@ $<

check: soft_clip.so
	$(RUN) python check.py

clean:
	rm -f flags.mk *.o *.so

.PHONY: check clean FORCE
