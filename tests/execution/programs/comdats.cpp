// What two modules both define exists once: functions, variables, guards and vtables.
#include "comdats.h"

View LookElsewhere();
Shape* MakeSquare();

int main() {
  const View here = Look(), there = LookElsewhere();
  CHECK(memcmp(&here, &there, sizeof here) == 0);
  CHECK(constructions == 2 && per_thread == 4);
  const int expected[] = {11, 20, 7, 4, 2, -1};
  for (int x = 0; x < 6; ++x) CHECK(Tabled(x) == expected[x]);
  Shape* shape = MakeSquare();
  CHECK(shape->Sides() == 4 && dynamic_cast<Named&>(*shape).Letters() == 6);
  CHECK((shape->*OPAQUE(&Shape::Sides))() == Square().Sides());
  delete shape;
}
