/* A handle of CUDA, cuBLASLt or cuDNN that is destroyed with its owner. */
#ifndef HT_KERNELS_CUDA_OWNED_H
#define HT_KERNELS_CUDA_OWNED_H

#include <utility>

namespace ht {

template <class Handle, auto DESTROY>
class Owned {
  public:
    Owned() = default;
    Owned(Owned &&other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {
    }
    Owned &operator=(Owned &&) = delete;

    /* After a device fault every call fails, this one too, and nothing can be done about it. */
    ~Owned() {
        if (handle_) {
            (void)DESTROY(handle_);
        }
    }

    /* For the call that creates it. */
    Handle *receive() {
        return &handle_;
    }

    operator Handle() const {
        return handle_;
    }

  private:
    Handle handle_ = nullptr;
};

} // namespace ht

#endif
