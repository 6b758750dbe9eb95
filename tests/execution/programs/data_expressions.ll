; Initializers that C cannot write: symbol differences, packed vectors, aliases into objects.

@table = internal constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @value to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @abs to i64),
                      i64 ptrtoint (ptr @table to i64)) to i32)]
@value = internal global i32 42
@bits = global <12 x i1> <i1 1, i1 0, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 0, i1 0>
@splat = global <4 x i16> splat (i16 258)
@odd = global { i24, i8 } { i24 -2, i8 7 }
@0 = private global [3 x i32] [i32 1, i32 2, i32 3]
@last = alias i32, getelementptr (i32, ptr @0, i64 2)
@number = global ptr getelementptr (i8, ptr inttoptr (i64 4096 to ptr), i64 8)

declare i32 @abs(i32)

define internal ptr @follow(i64 %index) noinline {
  %place = getelementptr i32, ptr @table, i64 %index
  %distance = load volatile i32, ptr %place
  %address = getelementptr i8, ptr @table, i32 %distance
  ret ptr %address
}

define i32 @main() {
  %to_value = call ptr @follow(i64 0)
  %ok1 = icmp eq ptr %to_value, @value
  %to_abs = call ptr @follow(i64 1)
  %five = call i32 %to_abs(i32 -5)
  %ok2 = icmp eq i32 %five, 5
  %bits = load volatile i16, ptr @bits
  %ok3 = icmp eq i16 %bits, 521
  %splat = load volatile i64, ptr @splat
  %ok4 = icmp eq i64 %splat, u0x0102010201020102
  %odd = load volatile i64, ptr @odd, align 4
  %ok5 = icmp eq i64 %odd, u0x0700fffffe
  %last = load volatile i32, ptr @last
  %ok6 = icmp eq i32 %last, 3
  %number = load volatile i64, ptr @number
  %ok7 = icmp eq i64 %number, 4104
  %r1 = select i1 %ok1, i32 0, i32 1
  %r2 = select i1 %ok2, i32 %r1, i32 2
  %r3 = select i1 %ok3, i32 %r2, i32 3
  %r4 = select i1 %ok4, i32 %r3, i32 4
  %r5 = select i1 %ok5, i32 %r4, i32 5
  %r6 = select i1 %ok6, i32 %r5, i32 6
  %r7 = select i1 %ok7, i32 %r6, i32 7
  ret i32 %r7
}
