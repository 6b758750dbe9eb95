; ModuleID = 'program.cpp'
source_filename = "program.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Shape = type { i32 (...)** }
%struct.Triangle = type { %struct.Shape }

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
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global i8*
@_ZTS8Triangle = linkonce_odr dso_local constant [10 x i8] c"8Triangle\00", comdat, align 1
@_ZTVN10__cxxabiv117__class_type_infoE = external global i8*
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { i8*, i8* } { i8* bitcast (i8** getelementptr inbounds (i8*, i8** @_ZTVN10__cxxabiv117__class_type_infoE, i64 2) to i8*), i8* getelementptr inbounds ([7 x i8], [7 x i8]* @_ZTS5Shape, i32 0, i32 0) }, comdat, align 8
@_ZTI8Triangle = linkonce_odr dso_local constant { i8*, i8*, i8* } { i8* bitcast (i8** getelementptr inbounds (i8*, i8** @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2) to i8*), i8* getelementptr inbounds ([10 x i8], [10 x i8]* @_ZTS8Triangle, i32 0, i32 0), i8* bitcast ({ i8*, i8* }* @_ZTI5Shape to i8*) }, comdat, align 8
@_ZTV8Triangle = linkonce_odr dso_local unnamed_addr constant { [3 x i8*] } { [3 x i8*] [i8* null, i8* bitcast ({ i8*, i8*, i8* }* @_ZTI8Triangle to i8*), i8* bitcast (i32 (%struct.Triangle*)* @_ZNK8Triangle5SidesEv to i8*)] }, comdat, align 8
@_ZTV5Shape = linkonce_odr dso_local unnamed_addr constant { [3 x i8*] } { [3 x i8*] [i8* null, i8* bitcast ({ i8*, i8* }* @_ZTI5Shape to i8*), i8* bitcast (i32 (%struct.Shape*)* @_ZNK5Shape5SidesEv to i8*)] }, comdat, align 8

; Function Attrs: mustprogress noinline uwtable
define dso_local noundef i32 @_Z7SidesOfRK5Shape(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %0) local_unnamed_addr #0 {
  %2 = bitcast %struct.Shape* %0 to i32 (%struct.Shape*)***
  %3 = load i32 (%struct.Shape*)**, i32 (%struct.Shape*)*** %2, align 8, !tbaa !4
  %4 = load i32 (%struct.Shape*)*, i32 (%struct.Shape*)** %3, align 8
  %5 = call noundef i32 %4(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %0)
  ret i32 %5
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef zeroext i1 @_Z6IsZeroi(i32 noundef %0) #1 {
  callbr void asm sideeffect "testl $0, $0\0Ajz ${1:l}", "r,i,~{cc},~{dirflag},~{fpsr},~{flags}"(i32 %0, i8* blockaddress(@_Z6IsZeroi, %2)) #9
          to label %3 [label %2], !srcloc !7

2:                                                ; preds = %1
  br label %3

3:                                                ; preds = %1, %2
  %4 = phi i1 [ true, %2 ], [ false, %1 ]
  ret i1 %4
}

; Function Attrs: mustprogress nofree noinline norecurse nounwind uwtable willreturn
define dso_local noundef i64 @_Z12Misalignmentb(i1 noundef zeroext %0) local_unnamed_addr #2 {
  br i1 %0, label %2, label %6

2:                                                ; preds = %1
  %3 = load volatile i32, i32* @three, align 4, !tbaa !8
  %4 = sext i32 %3 to i64
  %5 = add nsw i64 %4, srem (i64 ptrtoint (i32* getelementptr inbounds ([4 x i32], [4 x i32]* @aligned, i64 0, i64 1) to i64), i64 16)
  br label %6

6:                                                ; preds = %1, %2
  %7 = phi i64 [ %5, %2 ], [ zext (i1 icmp ne (i32* @absent, i32* null) to i64), %1 ]
  ret i64 %7
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef i32 @_Z6DoubleDv4_s(double noundef %0) local_unnamed_addr #1 {
  %2 = bitcast double %0 to x86_mmx
  %3 = call x86_mmx asm "paddw $0, $0", "=y,0,~{dirflag},~{fpsr},~{flags}"(x86_mmx %2) #10, !srcloc !11
  %4 = bitcast x86_mmx %3 to <4 x i16>
  %5 = extractelement <4 x i16> %4, i64 1
  %6 = sext i16 %5 to i32
  call void asm sideeffect "emms", "~{dirflag},~{fpsr},~{flags}"() #9, !srcloc !12
  ret i32 %6
}

; Function Attrs: argmemonly mustprogress nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #3

; Function Attrs: argmemonly mustprogress nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #3

; Function Attrs: noinline noreturn uwtable
define dso_local void @_Z5Throwv() local_unnamed_addr #4 {
  %1 = call i8* @__cxa_allocate_exception(i64 8) #9
  %2 = bitcast i8* %1 to i64*
  store i64 0, i64* %2, align 16
  %3 = bitcast i8* %1 to i32 (...)***
  store i32 (...)** bitcast (i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @_ZTV8Triangle, i64 0, inrange i32 0, i64 2) to i32 (...)**), i32 (...)*** %3, align 8, !tbaa !4
  call void @__cxa_throw(i8* %1, i8* bitcast ({ i8*, i8*, i8* }* @_ZTI8Triangle to i8*), i8* null) #11
  unreachable
}

declare i8* @__cxa_allocate_exception(i64) local_unnamed_addr

declare void @__cxa_throw(i8*, i8*, i8*) local_unnamed_addr

; Function Attrs: norecurse uwtable
define dso_local noundef i32 @main() local_unnamed_addr #5 personality i8* bitcast (i32 (...)* @__gxx_personality_v0 to i8*) {
  %1 = alloca %struct.Triangle, align 8
  %2 = alloca %struct.Shape, align 8
  %3 = bitcast %struct.Triangle* %1 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %3) #9
  %4 = bitcast %struct.Triangle* %1 to i64*
  store i64 0, i64* %4, align 8
  %5 = getelementptr inbounds %struct.Triangle, %struct.Triangle* %1, i64 0, i32 0, i32 0
  store i32 (...)** bitcast (i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @_ZTV8Triangle, i64 0, inrange i32 0, i64 2) to i32 (...)**), i32 (...)*** %5, align 8, !tbaa !4
  %6 = getelementptr inbounds %struct.Triangle, %struct.Triangle* %1, i64 0, i32 0
  %7 = call noundef i32 @_Z7SidesOfRK5Shape(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %6)
  %8 = icmp eq i32 %7, 3
  %9 = bitcast %struct.Shape* %2 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %9) #9
  br i1 %8, label %10, label %15

10:                                               ; preds = %0
  %11 = bitcast %struct.Shape* %2 to i64*
  store i64 0, i64* %11, align 8
  %12 = getelementptr inbounds %struct.Shape, %struct.Shape* %2, i64 0, i32 0
  store i32 (...)** bitcast (i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @_ZTV5Shape, i64 0, inrange i32 0, i64 2) to i32 (...)**), i32 (...)*** %12, align 8, !tbaa !4
  %13 = call noundef i32 @_Z7SidesOfRK5Shape(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %2)
  %14 = icmp eq i32 %13, 0
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %9) #9
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %3) #9
  br i1 %14, label %16, label %59

15:                                               ; preds = %0
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %9) #9
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %3) #9
  br label %59

16:                                               ; preds = %10
  %17 = load volatile i32, i32* @three, align 4, !tbaa !8
  %18 = call noundef zeroext i1 @_Z6IsZeroi(i32 noundef %17)
  br i1 %18, label %59, label %19

19:                                               ; preds = %16
  %20 = load volatile i32, i32* @three, align 4, !tbaa !8
  %21 = add nsw i32 %20, -3
  %22 = call noundef zeroext i1 @_Z6IsZeroi(i32 noundef %21)
  br i1 %22, label %23, label %59

23:                                               ; preds = %19
  %24 = load volatile i32, i32* @three, align 4, !tbaa !8
  %25 = icmp eq i32 %24, 3
  %26 = call noundef i64 @_Z12Misalignmentb(i1 noundef zeroext %25)
  %27 = icmp eq i64 %26, 7
  br i1 %27, label %28, label %59

28:                                               ; preds = %23
  %29 = load volatile i32, i32* @three, align 4, !tbaa !8
  %30 = icmp ne i32 %29, 3
  %31 = call noundef i64 @_Z12Misalignmentb(i1 noundef zeroext %30)
  %32 = icmp eq i64 %31, 0
  br i1 %32, label %33, label %59

33:                                               ; preds = %28
  %34 = load volatile i32, i32* @three, align 4, !tbaa !8
  %35 = trunc i32 %34 to i16
  %36 = insertelement <4 x i16> <i16 1, i16 poison, i16 0, i16 0>, i16 %35, i64 1
  %37 = bitcast <4 x i16> %36 to double
  %38 = call noundef i32 @_Z6DoubleDv4_s(double noundef %37), !range !13
  %39 = icmp eq i32 %38, 6
  br i1 %39, label %40, label %59

40:                                               ; preds = %33
  invoke void @_Z5Throwv()
          to label %59 unwind label %41

41:                                               ; preds = %40
  %42 = landingpad { i8*, i32 }
          catch i8* bitcast ({ i8*, i8* }* @_ZTI5Shape to i8*)
  %43 = extractvalue { i8*, i32 } %42, 1
  %44 = call i32 @llvm.eh.typeid.for(i8* bitcast ({ i8*, i8* }* @_ZTI5Shape to i8*)) #9
  %45 = icmp eq i32 %43, %44
  br i1 %45, label %46, label %61

46:                                               ; preds = %41
  %47 = extractvalue { i8*, i32 } %42, 0
  %48 = call i8* @__cxa_begin_catch(i8* %47) #9
  %49 = bitcast i8* %48 to %struct.Shape*
  %50 = bitcast i8* %48 to i32 (%struct.Shape*)***
  %51 = load i32 (%struct.Shape*)**, i32 (%struct.Shape*)*** %50, align 8, !tbaa !4
  %52 = load i32 (%struct.Shape*)*, i32 (%struct.Shape*)** %51, align 8
  %53 = invoke noundef i32 %52(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %49)
          to label %54 unwind label %57

54:                                               ; preds = %46
  %55 = icmp eq i32 %53, 3
  %56 = select i1 %55, i32 0, i32 5
  call void @__cxa_end_catch()
  br label %59

57:                                               ; preds = %46
  %58 = landingpad { i8*, i32 }
          cleanup
  invoke void @__cxa_end_catch()
          to label %61 unwind label %63

59:                                               ; preds = %40, %33, %23, %28, %16, %19, %10, %15, %54
  %60 = phi i32 [ %56, %54 ], [ 1, %15 ], [ 1, %10 ], [ 2, %19 ], [ 2, %16 ], [ 3, %28 ], [ 3, %23 ], [ 4, %33 ], [ 6, %40 ]
  ret i32 %60

61:                                               ; preds = %57, %41
  %62 = phi { i8*, i32 } [ %42, %41 ], [ %58, %57 ]
  resume { i8*, i32 } %62

63:                                               ; preds = %57
  %64 = landingpad { i8*, i32 }
          catch i8* null
  %65 = extractvalue { i8*, i32 } %64, 0
  call void @__clang_call_terminate(i8* %65) #12
  unreachable
}

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind readnone
declare i32 @llvm.eh.typeid.for(i8*) #6

declare i8* @__cxa_begin_catch(i8*) local_unnamed_addr

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: noinline noreturn nounwind
define linkonce_odr hidden void @__clang_call_terminate(i8* %0) local_unnamed_addr #7 comdat {
  %2 = call i8* @__cxa_begin_catch(i8* %0) #9
  call void @_ZSt9terminatev() #12
  unreachable
}

declare void @_ZSt9terminatev() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK8Triangle5SidesEv(%struct.Triangle* noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #8 comdat align 2 {
  %2 = load volatile i32, i32* @three, align 4, !tbaa !8
  ret i32 %2
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK5Shape5SidesEv(%struct.Shape* noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #8 comdat align 2 {
  ret i32 0
}

attributes #0 = { mustprogress noinline uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress noinline nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nofree noinline norecurse nounwind uwtable willreturn "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { argmemonly mustprogress nofree nosync nounwind willreturn }
attributes #4 = { noinline noreturn uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { norecurse uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nofree nosync nounwind readnone }
attributes #7 = { noinline noreturn nounwind }
attributes #8 = { mustprogress nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { nounwind }
attributes #10 = { nounwind readnone }
attributes #11 = { noreturn }
attributes #12 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 1}
!4 = !{!5, !5, i64 0}
!5 = !{!"vtable pointer", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
!7 = !{i64 657, i64 672}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !6, i64 0}
!11 = !{i64 970}
!12 = !{i64 1047}
!13 = !{i32 -32768, i32 32768}
