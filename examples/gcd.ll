; Prints the greatest common divisor of 1071 and 462.
@format = private constant [10 x i8] c"gcd = %u\0A\00"

declare i32 @printf(ptr, ...)

define i32 @gcd(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %rest, %loop ]
  %rest = urem i32 %a, %b
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %b
}

define i32 @main() {
  %result = call i32 @gcd(i32 1071, i32 462)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}
