#!/bin/bash
# The rule compiler refuses a faulty rule, naming its line.
set -u
rulec=$1
file=$TEST_TMPDIR/faulty.rules
status=0

# refuses RULE MESSAGE
refuses() {
  printf 'matcher Test::Match\n(add x 0) => x\n%s\n' "$1" >"$file"
  if output=$("$rulec" "$file" 2>&1) || [[ $output != *faulty.rules:*3:*"$2"* ]]; then
    echo "$1 gave: $output"
    status=1
  fi
}

refuses '(plus x y) => x' 'unknown operation plus'
refuses '(add+quick x y) => x' 'unknown flag quick'
refuses '(add:long x y) => x' 'unknown type long'
refuses '({add|sub} x y) => ({A|B|C} x y)' 'alternatives differ in number'
refuses '(add x y)' 'expected =>'
refuses '(add x y) when x => y' 'expected if or =>'
refuses '(add x y) => x y' 'text after the result'
exit $status
