; RUN: dagd-local %s --stage=ops --verify | FileCheck %s

declare void @use(i32)

; CHECK-LABEL: function dense_switch
; CHECK: icmp ugt {{.*}}, 4
; CHECK: jump_table
define void @dense_switch(i32 %x) {
  switch i32 %x, label %end [ i32 -2, label %a  i32 -1, label %b  i32 0, label %c  i32 2, label %d ]
a:
  call void @use(i32 7)
  br label %b
b:
  call void @use(i32 8)
  br label %c
c:
  call void @use(i32 9)
  br label %d
d:
  call void @use(i32 10)
  br label %end
end:
  ret void
}

; CHECK-LABEL: function is_space
; CHECK-NOT: jump_table
; CHECK: shl 1,
; CHECK-NEXT: and {{.*}}, 4294977024
define void @is_space(i32 %c) {
  switch i32 %c, label %end [ i32 9, label %yes  i32 10, label %yes  i32 13, label %yes  i32 32, label %yes ]
yes:
  call void @use(i32 1)
  br label %end
end:
  ret void
}

; CHECK-LABEL: function load_behind_the_first_branch
; CHECK: branch
; CHECK: load
; CHECK: branch
define void @load_behind_the_first_branch(i32 %x, ptr %p) {
  %y = load i32, ptr %p
  %first = icmp slt i32 %x, 5
  %second = icmp ugt i32 %y, 9
  %both = and i1 %first, %second
  br i1 %both, label %yes, label %end
yes:
  call void @use(i32 1)
  br label %end
end:
  ret void
}
