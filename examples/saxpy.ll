; A CUDA kernel: y[i] += a * x[i], for the thread i.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @saxpy(float %a, ptr %x, ptr %y) "target-cpu"="sm_80" {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x.at = getelementptr inbounds float, ptr %x, i32 %i
  %y.at = getelementptr inbounds float, ptr %y, i32 %i
  %x.i = load float, ptr %x.at
  %y.i = load float, ptr %y.at
  %sum = call float @llvm.fma.f32(float %a, float %x.i, float %y.i)
  store float %sum, ptr %y.at
  ret void
}
