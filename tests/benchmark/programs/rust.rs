//! Rust with its standard library: collections, formatting, wide arithmetic, threads and a panic.
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::fmt::Write;
use std::hint::black_box;
use std::{panic, thread};

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 33
    }
}

fn mix(sum: u64, value: u64) -> u64 {
    (sum ^ value).wrapping_mul(0x100000001b3).rotate_left(23)
}

fn count_words(random: &mut Random) -> u64 {
    let mut text = String::new();
    for _ in 0..2_000_000 {
        let (word, number) = (random.next() % 30_000, random.next() as f64 / 977.0);
        write!(text, "é{:x}={:.3} ", word, number).unwrap();
    }
    let mut totals: HashMap<&str, f64> = HashMap::new();
    for (word, number) in text.split_whitespace().filter_map(|pair| pair.split_once('=')) {
        *totals.entry(word).or_default() += number.parse::<f64>().unwrap();
    }
    let sorted: BTreeMap<String, f64> =
        totals.into_iter().map(|(word, total)| (word.to_uppercase(), total)).collect();
    sorted.iter().fold(0, |sum, (word, total)| mix(sum, word.len() as u64 ^ total.to_bits()))
}

fn sort(random: &mut Random) -> u64 {
    let mut numbers: Vec<u64> = (0..5_000_000).map(|_| random.next()).collect();
    let heap: BinaryHeap<u64> = numbers.iter().copied().step_by(3).collect();
    numbers.sort_unstable();
    numbers.sort_by_key(|number| number % 1009);
    numbers.into_iter().chain(heap.into_sorted_vec()).fold(0, mix)
}

fn power(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let multiply = |a: u64, b: u64| (a as u128 * b as u128 % modulus as u128) as u64;
    let mut result = 1;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = multiply(result, base);
        }
        base = multiply(base, base);
        exponent >>= 1;
    }
    result
}

enum Expression {
    Number(i64),
    Binary(Box<dyn Fn(i64, i64) -> Option<i64>>, Box<Expression>, Box<Expression>),
}

impl Expression {
    fn random(random: &mut Random, depth: u32) -> Expression {
        let operation: Box<dyn Fn(i64, i64) -> Option<i64>> = match random.next() % 3 {
            _ if depth == 0 => return Expression::Number(random.next() as i64 % 19 - 9),
            0 => Box::new(i64::checked_add),
            1 => Box::new(i64::checked_mul),
            _ => Box::new(i64::checked_div),
        };
        let left = Box::new(Expression::random(random, depth - 1));
        Expression::Binary(operation, left, Box::new(Expression::random(random, depth - 1)))
    }

    fn value(&self) -> i64 {
        match self {
            Expression::Number(number) => *number,
            Expression::Binary(operation, left, right) => {
                operation(left.value(), right.value()).unwrap_or(1)
            }
        }
    }
}

fn main() {
    let mut random = Random(black_box(1));
    println!("words {:016x}", count_words(&mut random));
    println!("sort {:016x}", sort(&mut random));
    let trees = (0..2000).map(|_| Expression::random(&mut random, 12).value() as u64);
    println!("trees {:016x}", trees.fold(0, mix));
    let powers = thread::spawn(|| (1..900_000).map(|n| power(3, n << 20, !n)).fold(0, mix));
    println!("powers {:016x}", powers.join().unwrap());

    panic::set_hook(Box::new(|_| {}));
    let caught = panic::catch_unwind(|| vec![1, 2, 3][black_box(7)]).unwrap_err();
    println!("panic {}", caught.downcast_ref::<String>().unwrap());
}
