// With the standard library in the module: formatting, threads, and a panic that is caught.
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

static DROPS: AtomicUsize = AtomicUsize::new(0);

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::SeqCst);
    }
}

fn main() {
    let count = std::env::args().count();
    let squares: HashMap<usize, u128> = (0..100 * count).map(|i| (i, (i as u128).pow(15))).collect();
    assert_eq!(format!("{} {:.3}", squares[&20], 2f64.sqrt()), "32768000000000000000 1.414");
    assert_eq!(std::thread::spawn(move || count + 1).join().unwrap(), 2);

    std::panic::set_hook(Box::new(|_| {}));
    let caught = std::panic::catch_unwind(|| {
        let _counted = Counted;
        vec![1, 2, 3][count + 5]
    });
    assert!(caught.is_err());
    assert_eq!(DROPS.load(Ordering::SeqCst), 1);
}
