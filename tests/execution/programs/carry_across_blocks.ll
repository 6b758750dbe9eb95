; A carry that is added in a later block than the one that computes it.
@sink = global i64 0

define i64 @add_carry(i64 %a, i64 %b, i64 %x, i64 %y, i1 %stores) noinline {
entry:
  %sum = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %a, i64 %b)
  %carry = extractvalue { i64, i1 } %sum, 1
  %difference = call { i64, i1 } @llvm.usub.with.overflow.i64(i64 %a, i64 %b)
  %borrow = extractvalue { i64, i1 } %difference, 1
  %either = xor i1 %carry, %borrow
  store volatile i1 %either, ptr @sink
  br i1 %stores, label %store, label %join
store:
  store volatile i64 %x, ptr @sink
  br label %join
join:
  %carried = zext i1 %carry to i64
  %pair = add i64 %x, %y
  %total = add i64 %pair, %carried
  %scaled = mul i64 %total, 100
  %borrowed = zext i1 %borrow to i64
  %result = sub i64 %scaled, %borrowed
  ret i64 %result
}

define i32 @main() {
  %carries = call i64 @add_carry(i64 -1, i64 1, i64 3, i64 4, i1 true)
  %borrows = call i64 @add_carry(i64 1, i64 2, i64 3, i64 4, i1 false)
  %first = icmp ne i64 %carries, 800
  %second = icmp ne i64 %borrows, 699
  %rest = select i1 %second, i32 2, i32 0
  %status = select i1 %first, i32 1, i32 %rest
  ret i32 %status
}
