; The environment and the modes are saved and restored, in the C library's format.
declare i32 @fegetround()
declare i32 @fesetround(i32)
declare i32 @fesetenv(ptr)

; The x87's rounding mode, with that of SSE added on.
define internal i32 @modes() noinline strictfp {
  %slot = alloca i32
  call void @llvm.x86.sse.stmxcsr(ptr %slot) strictfp
  %csr = load i32, ptr %slot
  %sse = and i32 %csr, u0x6000
  %x87 = call i32 @fegetround() strictfp
  %both = or i32 %x87, %sse
  ret i32 %both
}

define i32 @main() strictfp {
  %copy = alloca i256
  call i32 @fesetround(i32 u0x800) strictfp
  %environment = call i256 @llvm.get.fpenv.i256() strictfp
  %mode = call i64 @llvm.get.fpmode.i64() strictfp
  call void @llvm.reset.fpenv() strictfp
  %a = call i32 @modes() strictfp
  call void @llvm.set.fpenv.i256(i256 %environment) strictfp
  %b = call i32 @modes() strictfp
  call void @llvm.reset.fpmode() strictfp
  %c = call i32 @modes() strictfp
  call void @llvm.set.fpmode.i64(i64 %mode) strictfp
  %d = call i32 @modes() strictfp
  call void @llvm.reset.fpenv() strictfp
  store i256 %environment, ptr %copy
  call i32 @fesetenv(ptr %copy) strictfp
  %e = call i32 @modes() strictfp

  %defaults = or i32 %a, %c
  %b.wrong = xor i32 %b, u0x4800
  %d.wrong = xor i32 %d, u0x4800
  %e.wrong = xor i32 %e, u0x4800
  %some = or i32 %defaults, %b.wrong
  %more = or i32 %d.wrong, %e.wrong
  %all = or i32 %some, %more
  %failed = icmp ne i32 %all, 0
  %status = zext i1 %failed to i32
  ret i32 %status
}
