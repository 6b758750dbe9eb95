// The rule compiler: prints the C++ for one .rules file.

#include <iostream>
#include <stdexcept>

#include "dagcore/rules/generator.h"
#include "dagcore/rules/syntax.h"
#include "llvm/Support/MemoryBuffer.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: rulec FILE.rules\n";
    return 2;
  }
  const auto file = llvm::MemoryBuffer::getFile(argv[1]);
  if (!file) {
    std::cerr << argv[1] << ": " << file.getError().message() << "\n";
    return 1;
  }
  try {
    std::cout << dagd::rules::Generate(dagd::rules::Parse((*file)->getBuffer()), argv[1]);
  } catch (const std::exception& error) {
    std::cerr << argv[1] << ":" << error.what() << "\n";
    return 1;
  }
  return 0;
}
