; A nested function is called through code on the stack.
; LINK: -Wl,-z,execstack
define internal i32 @nested(ptr nest %chain, i32 %x) noinline {
  %captured = load i32, ptr %chain
  %difference = sub i32 %captured, %x
  ret i32 %difference
}

define i32 @main() {
  %captured = alloca i32
  %code = alloca [32 x i8], align 16
  store i32 42, ptr %captured
  call void @llvm.init.trampoline(ptr %code, ptr @nested, ptr %captured)
  %entry = call ptr @llvm.adjust.trampoline(ptr %code)
  %status = call i32 %entry(i32 42)
  ret i32 %status
}
