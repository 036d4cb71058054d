/* Which instruction sets this CPU has. */
#include "kernels/cpu/isa.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum { MOST_SETS = 7 };

typedef struct {
    const cpu_isa *isa;
    bool bf16;
    unsigned lacks; /* A bit for each of the ht_numbers in which the next set stands in for it. */
} offer;

#if defined(__x86_64__)
/* Linux lets a process use the tiles only once it has asked, since they make every signal's frame larger. */
static bool may_use_amx(void) {
    enum { BF16_TILE_AND_INT8 = 1U << 22U | 1U << 24U | 1U << 25U, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    unsigned features = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
    return (features & BF16_TILE_AND_INT8) == BF16_TILE_AND_INT8 &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
}
#endif

/* Best first. Returns how many there are. */
static int list_offers(offer offers[MOST_SETS]) {
    int count = 0;
#if defined(__x86_64__)
    enum { AVX_VNNI = 1U << 4U, AVX512_BF16 = 1U << 5U }; /* Not every compiler has a name for these two. */
    unsigned extras = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 1, &extras, &unused, &unused, &unused);
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    if (avx512 && __builtin_cpu_supports("avx512vnni")) {
        if ((extras & AVX512_BF16) && may_use_amx()) {
            offers[count++] = (offer){&cpu_amx, .bf16 = true, .lacks = 1U << HT_NUMBERS_FP32};
        }
        if ((extras & AVX512_BF16) && __builtin_cpu_is("amd")) {
            offers[count++] = (offer){&cpu_avx512_zen, .bf16 = true, .lacks = ~(1U << HT_NUMBERS_INT8)};
        }
        offers[count++] =
            extras & AVX512_BF16 ? (offer){&cpu_avx512_bf16, .bf16 = true} : (offer){&cpu_avx512_vnni, .bf16 = false};
    }
    if (avx2 && (extras & AVX_VNNI)) {
        offers[count++] = (offer){&cpu_avx_vnni, .bf16 = false};
    }
    if (avx512) {
        offers[count++] = (offer){&cpu_avx512, .bf16 = false};
    }
    if (avx2) {
        offers[count++] = (offer){&cpu_avx2, .bf16 = false};
    }
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) {
        offers[count++] = (offer){&cpu_neon_dot, .bf16 = false};
    }
#endif
    offers[count++] = (offer){&cpu_portable, .bf16 = false};
    return count;
}

const char *ht_cpu_isa(int index) {
    offer offers[MOST_SETS];
    return index >= 0 && index < list_offers(offers) ? offers[index].isa->name : NULL;
}

static void refuse_name(const char *name, const offer *offers, int count, ht_fault *fault) {
    int length = snprintf(fault->message, sizeof fault->message, "this CPU has no instruction set \"%.40s\": it has %s",
                          name, offers[0].isa->name);
    for (int i = 1; i < count; i++) {
        length += snprintf(fault->message + length, sizeof fault->message - length, ", %s", offers[i].isa->name);
    }
}

const cpu_isa *cpu_isa_choose(const char *name, ht_numbers numbers, ht_fault *fault) {
    offer offers[MOST_SETS];
    int count = list_offers(offers);
    int chosen = 0;
    while (name && chosen < count && strcmp(name, offers[chosen].isa->name) != 0) {
        chosen++;
    }
    fault->out_of_memory = false;
    if (chosen == count) {
        refuse_name(name, offers, count, fault);
    } else if (numbers == HT_NUMBERS_FP16) {
        snprintf(fault->message, sizeof fault->message, "fp16 runs on a GPU only: on a CPU, use int8 or fp32");
    } else if (numbers == HT_NUMBERS_BF16 && !offers[chosen].bf16) {
        snprintf(fault->message, sizeof fault->message,
                 "bf16 needs a CPU with AVX-512 BF16, and this one runs %s without it: use int8 or fp32",
                 offers[chosen].isa->name);
    } else {
        return offers[chosen + (offers[chosen].lacks >> numbers & 1U)].isa;
    }
    return NULL;
}
