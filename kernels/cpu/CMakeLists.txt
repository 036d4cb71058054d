add_library(ht_cpu STATIC arena.c backend.c decoders.c encoder.c isa.c lstm.c thread_pool.c weights.c)
target_link_libraries(ht_cpu PUBLIC m Threads::Threads)
# A result is the same to the bit in any batch only if the compiler never chooses what to fuse.
target_compile_options(ht_cpu PRIVATE -ffp-contract=off -fno-math-errno)

# In the unrolled kernels these checks take a minute to compile. AddressSanitizer still sees every access.
if(HEADTAIL_SANITIZE MATCHES "address")
  set(fewer_checks "-fno-sanitize=pointer-overflow,object-size,null,alignment,bounds" -fno-sanitize-address-use-after-scope)
endif()

# Only these files are compiled for more than the baseline, and isa.c asks the CPU before any of them runs.
function(headtail_instruction_set name)
  target_sources(ht_cpu PRIVATE simd/${name}.c)
  set_source_files_properties(simd/${name}.c PROPERTIES COMPILE_OPTIONS "${ARGN};${fewer_checks}")
endfunction()

headtail_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  headtail_instruction_set(avx2 -mavx2 -mfma)
  headtail_instruction_set(avx_vnni -mavx2 -mfma)
  headtail_instruction_set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  headtail_instruction_set(avx512_vnni -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  headtail_instruction_set(avx512_zen -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  headtail_instruction_set(amx -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  headtail_instruction_set(neon_dot -march=armv8.2-a+dotprod)
endif()
