// cuBLASLt counts by columns, so it is asked for C transposed, as B transposed times A transposed.
#include "library_gemm.hpp"

#include <cublasLt.h>
#include <fmt/format.h>
#include <gimbal/hal/backend_overrides.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

#include "memory.hpp"

namespace gimbal::hal::cuda {
namespace {

using backend::GemmOverride;
using backend::LargeGemmOverride;

/// It is hundreds of megabytes, so it is opened only when a product needs it.
const backend::Library& blas_library() {
#ifdef _WIN32
  static const auto library = backend::Library::load(fmt::format("cublasLt64_{}.dll", CUBLAS_VER_MAJOR).c_str());
#else
  static const auto library = backend::Library::load(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR).c_str());
#endif
  return library;
}

#define GIMBAL_BLAS(name) static_cast<decltype(&(name))>(blas_library()[#name])

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::driver,
       "cuBLASLt fails with status {}", static_cast<int>(status));
}

template <class Handle> using BlasObject = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

template <class Handle, class Create, class... Arguments>
BlasObject<Handle> make_blas(cublasStatus_t (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check_blas(create(&handle, arguments...));
  return {handle, destroy};
}

BlasObject<cublasLtMatrixLayout_t> make_layout(cudaDataType type, std::uint64_t run, std::uint64_t runs,
                                               std::int64_t apart) {
  return make_blas(GIMBAL_BLAS(cublasLtMatrixLayoutDestroy), GIMBAL_BLAS(cublasLtMatrixLayoutCreate), type, run, runs,
                   apart);
}

BlasObject<cublasLtMatrixLayout_t> layout_of(const LargeGemmOverride& large, const GemmOverride::Lines& lines) {
  const cudaDataType type = large.halves != 0 ? CUDA_R_16F : CUDA_R_32F;
  const std::uint32_t depth = large.gemm.depth;
  return lines.along == 1 ? make_layout(type, depth, lines.count, std::max(lines.across, depth))
                          : make_layout(type, lines.count, depth, lines.along);
}

class LibraryGemm final : public Kernel {
public:
  LibraryGemm(const Context& context, const LargeGemmOverride& large)
      : context_(context),
        gemm_(large.gemm),
        workspace_(device_buffer(context, workspace_bytes)),
        library_(make_blas(GIMBAL_BLAS(cublasLtDestroy), GIMBAL_BLAS(cublasLtCreate))),
        product_(
            make_blas(GIMBAL_BLAS(cublasLtMatmulDescDestroy), GIMBAL_BLAS(cublasLtMatmulDescCreate),
                      large.halves == 0 && gemm_.allow_tf32 != 0 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                      CUDA_R_32F)),
        first_(layout_of(large, gemm_.columns)),
        second_(layout_of(large, gemm_.rows)),
        result_(make_layout(CUDA_R_32F, gemm_.columns.count, gemm_.rows.count,
                            std::max(gemm_.c_stride, gemm_.columns.count))) {
    has_scratch = true;
    set(CUBLASLT_MATMUL_DESC_TRANSA, gemm_.columns.along == 1 ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, gemm_.rows.along == 1 ? CUBLAS_OP_N : CUBLAS_OP_T);
    const bool bias = large.has_bias != 0;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, gemm_.slope == 0 ? (bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU)
                                                        : (bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT));
  }

  ~LibraryGemm() override {
    const Current current(context_);
    library_.reset();
  }

  /// By the library's table and not by timing, so that each run has the same bits. False if it has no way.
  bool choose_algorithm() {
    const auto wishes =
        make_blas(GIMBAL_BLAS(cublasLtMatmulPreferenceDestroy), GIMBAL_BLAS(cublasLtMatmulPreferenceCreate));
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
      check_blas(GIMBAL_BLAS(cublasLtMatmulPreferenceSetAttribute)(wishes.get(), which, &value, sizeof value));
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    for (const auto which : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                             CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      wish(which, std::uint32_t{16});

    int found = 0;
    return GIMBAL_BLAS(cublasLtMatmulAlgoGetHeuristic)(library_.get(), product_.get(), first_.get(), second_.get(),
                                                       result_.get(), result_.get(), wishes.get(), 1, &choice_,
                                                       &found) == CUBLAS_STATUS_SUCCESS &&
           found == 1;
  }

  void launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) override {
    const auto pointer = [](CUdeviceptr place) { return std::bit_cast<void*>(place); };
    const auto view = [&](GemmOverride::View which) {
      return pointer(address(list.views[dispatch.views.offset + which]));
    };
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, view(GemmOverride::bias));
    check_blas(GIMBAL_BLAS(cublasLtMatmul)(library_.get(), product_.get(), &gemm_.alpha, view(GemmOverride::b),
                                           first_.get(), view(GemmOverride::a), second_.get(), &gemm_.beta,
                                           view(GemmOverride::c), result_.get(), view(GemmOverride::c), result_.get(),
                                           &choice_.algo, pointer(workspace_->address), workspace_bytes, stream));
  }

private:
  static constexpr std::uint64_t workspace_bytes = 32U << 20;  // What NVIDIA advises for Hopper.

  template <class Value> void set(cublasLtMatmulDescAttributes_t which, Value value) {
    check_blas(GIMBAL_BLAS(cublasLtMatmulDescSetAttribute)(product_.get(), which, &value, sizeof value));
  }

  const Context& context_;
  GemmOverride gemm_;
  std::unique_ptr<Buffer> workspace_;
  BlasObject<cublasLtHandle_t> library_;
  BlasObject<cublasLtMatmulDesc_t> product_;
  BlasObject<cublasLtMatrixLayout_t> first_;
  BlasObject<cublasLtMatrixLayout_t> second_;
  BlasObject<cublasLtMatrixLayout_t> result_;
  cublasLtMatmulHeuristicResult_t choice_{};
};

#undef GIMBAL_BLAS

}  // namespace

std::unique_ptr<Kernel> create_library_gemm(const Context& context, std::string_view operation,
                                            std::span<const std::byte> description) {
  LargeGemmOverride large;
  if (operation != LargeGemmOverride::operation || description.size() != sizeof large) return nullptr;
  std::memcpy(&large, description.data(), sizeof large);
  if ((large.gemm.slope != 0 && large.gemm.slope != 1) || !blas_library()) return nullptr;

  auto kernel = std::make_unique<LibraryGemm>(context, large);
  return kernel->choose_algorithm() ? std::move(kernel) : nullptr;
}

}  // namespace gimbal::hal::cuda
