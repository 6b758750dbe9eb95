#include "comdats.h"

View LookElsewhere() { return Look(); }
Shape* MakeSquare() { return new Square; }
