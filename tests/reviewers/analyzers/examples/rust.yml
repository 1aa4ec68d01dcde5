rust-sql-injection:
  invalid:
    - 'fn f(n: &str) { sqlx::query(&format!("SELECT a FROM t WHERE n = ''{}''", n)); }'
    - 'fn f(n: String) { let q = format!("DELETE FROM t WHERE n = {n}"); c.execute(q.as_str(), []); }'
    - 'fn f(n: &str) { let mut q = String::from("SELECT a FROM t WHERE n = "); q.push_str(n); c.prepare(&q); }'
  valid:
    - 'fn f(n: &str) { sqlx::query("SELECT a FROM t WHERE n = $1").bind(n); }'
    - 'fn f(n: i64) { c.execute(&format!("DELETE FROM {TABLE} WHERE n = {}", n), []); }'
rust-command-injection:
  invalid:
    - 'fn f(d: &str) { Command::new("sh").arg("-c").arg(format!("ls {}", d)).output(); }'
    - 'fn f(d: &str) { let c = format!("ls {d}"); Command::new("bash").args(["-c", &c]).status(); }'
    - 'fn f(d: &str) { let mut c = Command::new("sh"); c.arg("-c"); c.arg(format!("ls {d}")); }'
  valid: ['fn f(d: &str) { Command::new("ls").arg(d); Command::new("sh").arg("-c").arg("ls"); }']
rust-unsafe-deserialisation:
  invalid: ["fn f(b: &[u8]) { unsafe { rkyv::access_unchecked::<A>(b) }; }"]
  valid: ["fn f(b: &[u8]) { rkyv::access::<A, E>(b); }"]
rust-tls-unverified:
  invalid: ["fn f() { b.danger_accept_invalid_certs(true); }"]
  valid: ["fn f() { b.danger_accept_invalid_certs(lax); }"]
rust-blocking-in-async:
  invalid: ["async fn f() { std::thread::sleep(d); }", "fn f() { spawn(async move { reqwest::blocking::get(u); }); }"]
  valid: ["async fn f() { spawn_blocking(|| thread::sleep(d)); sleep(d).await; }", "fn f() { thread::sleep(d); }"]
rust-blocking-file-in-async:
  invalid: ["async fn f() { std::fs::read_to_string(p); }"]
  valid: ["async fn f() { fs::read_to_string(p).await; }"]
rust-guard-across-await:
  invalid: ["async fn f() { let g = m.lock().unwrap(); send(*g).await; }"]
  valid: ["async fn f() { let g = m.lock().unwrap(); drop(g); send().await; }"]
rust-guard-dropped-at-once: {invalid: ["fn f() { let _ = m.lock().unwrap(); }"], valid: ["fn f() { let _g = m.lock().unwrap(); }"]}
rust-double-lock:
  invalid: ["fn f() { let a = m.lock().unwrap(); let b = m.lock().unwrap(); }"]
  valid: ["fn f() { let a = m.lock().unwrap(); drop(a); let b = m.lock().unwrap(); }"]
rust-missing-await:
  invalid: ["async fn save() {} async fn f() { save(); }", "async fn f() { tokio::time::sleep(d); }"]
  valid: ["async fn save() {} async fn f() { save().await; other(); }"]
rust-dangling-c-string:
  invalid: ["fn f() { let p = CString::new(s).unwrap().as_ptr(); }"]
  valid: ["fn f() { let r = puts(CString::new(s).unwrap().as_ptr()); }"]
rust-uninitialised-value:
  invalid: ["fn f() { let a: u8 = unsafe { MaybeUninit::uninit().assume_init() }; }"]
  valid: ["fn f() { let a: [MaybeUninit<u8>; 4] = unsafe { MaybeUninit::uninit().assume_init() }; }"]
rust-index-past-end:
  invalid: ["fn f() { for i in 0..=xs.len() { g(xs[i]); } }"]
  valid: ["fn f() { for i in 0..xs.len() { g(xs[i]); } }"]
rust-nan-comparison: {invalid: ["fn f() { x == f64::NAN; }"], valid: ["fn f() { x.is_nan(); }"]}
rust-identical-operands: {invalid: ["fn f() { a.x == a.x; }"], valid: ["fn f() { a.x == b.x; }"]}
rust-lazy-iterator-unused:
  invalid: ["fn f() { xs.iter().map(|x| save(x)); }"]
  valid: ["fn f() -> I { xs.iter().map(|x| save(x)) }"]
rust-partial-write: {invalid: ["fn f() { file.write(s.as_bytes())?; }"], valid: ["fn f() { let n = file.write(s.as_bytes())?; }"]}
rust-decimal-mode: {invalid: ["fn f() { p.set_mode(644); }"], valid: ["fn f() { p.set_mode(0o644); }"]}
undefined-name:
  invalid:
    - "fn f(a: i32) -> i32 { a + limit }"
    - "use super::*; fn f(total: i32) -> i32 { totl }"
  valid:
    - "use super::*; fn f(a: i32) -> i32 { helper(a) }"
    - "fn f(p: P) -> i32 { let P { x, y: z } = p; drop(p); g(x, z) } fn g() {}"
