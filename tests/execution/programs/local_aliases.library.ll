@count = dso_local global i32 20
@count_alias = dso_local alias i32, ptr @count
@own_alias = dso_local alias i32 (), ptr @own

define dso_local i32 @own() noinline {
  ret i32 1
}

define i32 @library_sum() {
  %a = call i32 @own()
  %b = load volatile i32, ptr @count
  %c = load volatile i32, ptr @count_alias
  %d = call i32 @own_alias()
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  ret i32 %sum
}
