#ifdef WITH_GPU
#define EIGEN_USE_GPU
// Found through the include folder that envgen adds, as it is when TensorFlow's own GPU headers ask for it.
#include "third_party/gpus/cuda/include/cuda_runtime.h"
#endif

#include "soft_clip.h"
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

REGISTER_OP("SoftClip")
    .Attr("limit: float")
    .Input("x: float")
    .Output("y: float")
    .SetShapeFn(tf::shape_inference::UnchangedShape);

class SoftClipOp : public tf::OpKernel {
 public:
  explicit SoftClipOp(tf::OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("limit", &limit_));
  }

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& x = context->input(0);
    tf::Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    Apply(context, x.flat<float>().data(), y->flat<float>().data(), x.NumElements());
  }

 protected:
  virtual void Apply(tf::OpKernelContext*, const float* in, float* out, long size) {
    for (long i = 0; i < size; ++i) out[i] = SoftClip(in[i], limit_);
  }

  float limit_;
};

REGISTER_KERNEL_BUILDER(Name("SoftClip").Device(tf::DEVICE_CPU), SoftClipOp);

#ifdef WITH_GPU
class SoftClipGpuOp : public SoftClipOp {
  using SoftClipOp::SoftClipOp;

  void Apply(tf::OpKernelContext* context, const float* in, float* out, long size) override {
    const char* error = LaunchSoftClip(context->eigen_device<Eigen::GpuDevice>().stream(), in, out, size, limit_);
    OP_REQUIRES(context, error == nullptr, tf::errors::Internal(error));
  }
};

REGISTER_KERNEL_BUILDER(Name("SoftClip").Device(tf::DEVICE_GPU), SoftClipGpuOp);
#endif
