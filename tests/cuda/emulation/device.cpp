/* Launches and tensor cores. Fragments are placed by the strides of NVIDIA's own tables (CuTe's MMA_Traits and
 * Copy_Traits), not by the kernels' index arithmetic, so that a misreading in one shows against the other. */
#include "tests/cuda/emulation/device.h"

using namespace emulated;

namespace ht {
namespace {

/* Element v of lane t lies at (t % 4) × quad + t / 4 + the strides of v's set bits, in a column-major matrix. */
struct Fragment {
    int rows, quad, strides[3];
};

constexpr Fragment A{16, 32, {16, 8, 128}};
constexpr Fragment B{8, 16, {8, 64, 0}};
constexpr Fragment SUMS{16, 32, {16, 8, 0}};

constexpr int index_of(const Fragment &fragment, int lane, int element) {
    int index = lane % 4 * fragment.quad + lane / 4;
    for (int bit = 0; bit < 3; bit++) {
        index += (element >> bit & 1) * fragment.strides[bit];
    }
    return index;
}

/* The other way: which lane holds each place of a matrix, as which element. */
struct Holders {
    int lane[256] = {}, element[256] = {};

    constexpr Holders(const Fragment &fragment, int elements) {
        for (int i = 0; i < WARP * elements; i++) {
            int index = index_of(fragment, i % WARP, i / WARP);
            lane[index] = i % WARP;
            element[index] = i / WARP;
        }
    }
};

constexpr Holders IN_A(A, 8);
constexpr Holders IN_B(B, 4);

} // namespace

void multiply_add(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1, int line) {
    const uint32_t registers[] = {a[0], a[1], a[2], a[3], b0, b1};
    LaneData data;
    for (int i = 0; i < 12; i++) {
        data.operands[i] = float_of(registers[i / 2] >> (i % 2 * 16));
    }
    const LaneData *lanes_data = exchange_in_warp(data, line);
    for (int element = 0; element < 4; element++) {
        int index = index_of(SUMS, threadIdx.x % WARP, element);
        for (int k = 0; k < 16; k++) {
            int left = index % SUMS.rows + k * A.rows;
            int right = index / SUMS.rows + k * B.rows;
            sums[element] += lanes_data[IN_A.lane[left]].operands[IN_A.element[left]] *
                             lanes_data[IN_B.lane[right]].operands[8 + IN_B.element[right]];
        }
    }
}

void load_matrices(uint32_t (&parts)[4], const __half *row, bool transpose, int line) {
    if (reinterpret_cast<uintptr_t>(row) % 16 != 0 || !is_shared(row, 16)) {
        violation("ldmatrix needs rows in shared memory, aligned to 16 bytes");
    }
    LaneData data;
    data.row = row;
    const LaneData *lanes_data = exchange_in_warp(data, line);
    int lane = threadIdx.x % WARP;
    for (int matrix = 0; matrix < 4; matrix++) {
        __half pair[2];
        for (int i = 0; i < 2; i++) {
            int bit = 1024 * matrix + (transpose ? lane % 4 * 256 + lane / 4 * 16 + 128 * i : 32 * lane + 16 * i);
            pair[i] = lanes_data[bit / 128].row[bit % 128 / 16];
        }
        memcpy(&parts[matrix], pair, sizeof pair);
    }
    exchange_in_warp(data, line); /* The instruction reads for all lanes at once. */
}

void check_pointers(const void *argument, size_t bytes) {
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= bytes; offset += sizeof(uintptr_t)) {
        const void *pointer = nullptr;
        memcpy(&pointer, static_cast<const char *>(argument) + offset, sizeof pointer);
        auto address = reinterpret_cast<uintptr_t>(pointer);
        if (address >> 46U != 0 && address >> 48U == 0 && !is_in(Space::DEVICE, pointer, 1)) {
            violation("a kernel was given %p, which is not device memory", pointer);
        }
    }
}

cudaError_t launch_grid(dim3 blocks, int threads, size_t shared_bytes, cudaStream_t stream, Work kernel) {
    if (blocks.x == 0 || blocks.y == 0 || blocks.y > 65535 || blocks.z != 1 || threads < 1 || threads > 1024 ||
        threads % WARP != 0 || shared_bytes > 48 << 10) {
        return cudaErrorInvalidConfiguration;
    }
    return enqueue(stream, [=] { run_grid(blocks, threads, shared_bytes, kernel); });
}

} // namespace ht
