; ModuleID = 'program.cpp'
source_filename = "program.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Triangle = type { %struct.Shape }
%struct.Shape = type { ptr }

$__clang_call_terminate = comdat any

$_ZNK8Triangle5SidesEv = comdat any

$_ZNK5Shape5SidesEv = comdat any

$_ZTS8Triangle = comdat any

$_ZTS5Shape = comdat any

$_ZTI5Shape = comdat any

$_ZTI8Triangle = comdat any

$_ZTV8Triangle = comdat any

$_ZTV5Shape = comdat any

@aligned = dso_local global [4 x i32] zeroinitializer, align 16
@three = dso_local global i32 3, align 4
@absent = extern_weak global i32, align 4
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global [0 x ptr]
@_ZTS8Triangle = linkonce_odr dso_local constant [10 x i8] c"8Triangle\00", comdat, align 1
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS5Shape }, comdat, align 8
@_ZTI8Triangle = linkonce_odr dso_local constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS8Triangle, ptr @_ZTI5Shape }, comdat, align 8
@_ZTV8Triangle = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTI8Triangle, ptr @_ZNK8Triangle5SidesEv] }, comdat, align 8
@_ZTV5Shape = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTI5Shape, ptr @_ZNK5Shape5SidesEv] }, comdat, align 8

; Function Attrs: mustprogress noinline uwtable
define dso_local noundef i32 @_Z7SidesOfRK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %0) local_unnamed_addr #0 {
  %2 = load ptr, ptr %0, align 8, !tbaa !4
  %3 = load ptr, ptr %2, align 8
  %4 = tail call noundef i32 %3(ptr noundef nonnull align 8 dereferenceable(8) %0)
  ret i32 %4
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef zeroext i1 @_Z6IsZeroi(i32 noundef %0) local_unnamed_addr #1 {
  callbr void asm sideeffect "testl $0, $0\0Ajz ${1:l}", "r,!i,~{cc},~{dirflag},~{fpsr},~{flags}"(i32 %0) #9
          to label %3 [label %2], !srcloc !7

2:                                                ; preds = %1
  br label %3

3:                                                ; preds = %1, %2
  %4 = phi i1 [ true, %2 ], [ false, %1 ]
  ret i1 %4
}

; Function Attrs: mustprogress nofree noinline norecurse nounwind willreturn memory(readwrite, argmem: none) uwtable
define dso_local noundef range(i64 -2147483663, 2147483663) i64 @_Z12Misalignmentb(i1 noundef zeroext %0) local_unnamed_addr #2 {
  br i1 %0, label %2, label %7

2:                                                ; preds = %1
  %3 = srem i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @aligned, i64 4) to i64), 16
  %4 = load volatile i32, ptr @three, align 4, !tbaa !8
  %5 = sext i32 %4 to i64
  %6 = add nsw i64 %3, %5
  br label %10

7:                                                ; preds = %1
  %8 = icmp ne ptr @absent, null
  %9 = zext i1 %8 to i64
  br label %10

10:                                               ; preds = %7, %2
  %11 = phi i64 [ %6, %2 ], [ %9, %7 ]
  ret i64 %11
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef range(i32 -32768, 32768) i32 @_Z6DoubleDv4_s(double noundef %0) local_unnamed_addr #1 {
  %2 = bitcast double %0 to x86_mmx
  %3 = tail call x86_mmx asm "paddw $0, $0", "=y,0,~{dirflag},~{fpsr},~{flags}"(x86_mmx %2) #10, !srcloc !11
  %4 = bitcast x86_mmx %3 to <4 x i16>
  %5 = extractelement <4 x i16> %4, i64 1
  %6 = sext i16 %5 to i32
  tail call void asm sideeffect "emms", "~{dirflag},~{fpsr},~{flags}"() #9, !srcloc !12
  ret i32 %6
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: mustprogress noinline noreturn uwtable
define dso_local void @_Z5Throwv() local_unnamed_addr #4 {
  %1 = tail call ptr @__cxa_allocate_exception(i64 8) #9
  store i64 0, ptr %1, align 16
  store ptr getelementptr inbounds inrange(-16, 8) (i8, ptr @_ZTV8Triangle, i64 16), ptr %1, align 8, !tbaa !4
  tail call void @__cxa_throw(ptr nonnull %1, ptr nonnull @_ZTI8Triangle, ptr null) #11
  unreachable
}

declare ptr @__cxa_allocate_exception(i64) local_unnamed_addr

declare void @__cxa_throw(ptr, ptr, ptr) local_unnamed_addr

; Function Attrs: mustprogress norecurse uwtable
define dso_local noundef range(i32 0, 7) i32 @main() local_unnamed_addr #5 personality ptr @__gxx_personality_v0 {
  %1 = alloca %struct.Triangle, align 8
  %2 = alloca %struct.Shape, align 8
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %1) #9
  store i64 0, ptr %1, align 8
  store ptr getelementptr inbounds inrange(-16, 8) (i8, ptr @_ZTV8Triangle, i64 16), ptr %1, align 8, !tbaa !4
  %3 = call noundef i32 @_Z7SidesOfRK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %1)
  %4 = icmp eq i32 %3, 3
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %2) #9
  br i1 %4, label %5, label %8

5:                                                ; preds = %0
  store i64 0, ptr %2, align 8
  store ptr getelementptr inbounds inrange(-16, 8) (i8, ptr @_ZTV5Shape, i64 16), ptr %2, align 8, !tbaa !4
  %6 = call noundef i32 @_Z7SidesOfRK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %2)
  %7 = icmp eq i32 %6, 0
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %2) #9
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %1) #9
  br i1 %7, label %9, label %51

8:                                                ; preds = %0
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %2) #9
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %1) #9
  br label %51

9:                                                ; preds = %5
  %10 = load volatile i32, ptr @three, align 4, !tbaa !8
  %11 = call noundef zeroext i1 @_Z6IsZeroi(i32 noundef %10)
  br i1 %11, label %51, label %12

12:                                               ; preds = %9
  %13 = load volatile i32, ptr @three, align 4, !tbaa !8
  %14 = add nsw i32 %13, -3
  %15 = call noundef zeroext i1 @_Z6IsZeroi(i32 noundef %14)
  br i1 %15, label %16, label %51

16:                                               ; preds = %12
  %17 = load volatile i32, ptr @three, align 4, !tbaa !8
  %18 = icmp eq i32 %17, 3
  %19 = call noundef i64 @_Z12Misalignmentb(i1 noundef zeroext %18)
  %20 = icmp eq i64 %19, 7
  br i1 %20, label %21, label %51

21:                                               ; preds = %16
  %22 = load volatile i32, ptr @three, align 4, !tbaa !8
  %23 = icmp ne i32 %22, 3
  %24 = call noundef i64 @_Z12Misalignmentb(i1 noundef zeroext %23)
  %25 = icmp eq i64 %24, 0
  br i1 %25, label %26, label %51

26:                                               ; preds = %21
  %27 = load volatile i32, ptr @three, align 4, !tbaa !8
  %28 = trunc i32 %27 to i16
  %29 = insertelement <4 x i16> <i16 1, i16 poison, i16 0, i16 0>, i16 %28, i64 1
  %30 = bitcast <4 x i16> %29 to double
  %31 = call noundef i32 @_Z6DoubleDv4_s(double noundef %30)
  %32 = icmp eq i32 %31, 6
  br i1 %32, label %33, label %51

33:                                               ; preds = %26
  invoke void @_Z5Throwv()
          to label %50 unwind label %34

34:                                               ; preds = %33
  %35 = landingpad { ptr, i32 }
          catch ptr @_ZTI5Shape
  %36 = extractvalue { ptr, i32 } %35, 1
  %37 = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTI5Shape) #9
  %38 = icmp eq i32 %36, %37
  br i1 %38, label %39, label %53

39:                                               ; preds = %34
  %40 = extractvalue { ptr, i32 } %35, 0
  %41 = call ptr @__cxa_begin_catch(ptr %40) #9
  %42 = load ptr, ptr %41, align 8, !tbaa !4
  %43 = load ptr, ptr %42, align 8
  %44 = invoke noundef i32 %43(ptr noundef nonnull align 8 dereferenceable(8) %41)
          to label %45 unwind label %48

45:                                               ; preds = %39
  %46 = icmp eq i32 %44, 3
  %47 = select i1 %46, i32 0, i32 5
  call void @__cxa_end_catch()
  br label %51

48:                                               ; preds = %39
  %49 = landingpad { ptr, i32 }
          cleanup
  invoke void @__cxa_end_catch()
          to label %53 unwind label %55

50:                                               ; preds = %33
  unreachable

51:                                               ; preds = %26, %16, %21, %9, %12, %5, %8, %45
  %52 = phi i32 [ %47, %45 ], [ 1, %8 ], [ 1, %5 ], [ 2, %12 ], [ 2, %9 ], [ 3, %21 ], [ 3, %16 ], [ 4, %26 ]
  ret i32 %52

53:                                               ; preds = %48, %34
  %54 = phi { ptr, i32 } [ %35, %34 ], [ %49, %48 ]
  resume { ptr, i32 } %54

55:                                               ; preds = %48
  %56 = landingpad { ptr, i32 }
          catch ptr null
  %57 = extractvalue { ptr, i32 } %56, 0
  call void @__clang_call_terminate(ptr %57) #12
  unreachable
}

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #6

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: noinline noreturn nounwind uwtable
define linkonce_odr hidden void @__clang_call_terminate(ptr noundef %0) local_unnamed_addr #7 comdat {
  %2 = tail call ptr @__cxa_begin_catch(ptr %0) #9
  tail call void @_ZSt9terminatev() #12
  unreachable
}

declare void @_ZSt9terminatev() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK8Triangle5SidesEv(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #8 comdat align 2 {
  %2 = load volatile i32, ptr @three, align 4, !tbaa !8
  ret i32 %2
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK5Shape5SidesEv(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #8 comdat align 2 {
  ret i32 0
}

attributes #0 = { mustprogress noinline uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nofree noinline norecurse nounwind willreturn memory(readwrite, argmem: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { mustprogress noinline noreturn uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress norecurse uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nofree nosync nounwind memory(none) }
attributes #7 = { noinline noreturn nounwind uwtable "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { nounwind }
attributes #10 = { nounwind memory(none) }
attributes #11 = { noreturn }
attributes #12 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"vtable pointer", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
!7 = !{i64 657, i64 672}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !6, i64 0}
!11 = !{i64 970}
!12 = !{i64 1047}
