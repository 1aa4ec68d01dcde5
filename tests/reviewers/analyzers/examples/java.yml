java-sql-injection:
  invalid:
    - void f(String n) { s.executeQuery("SELECT a FROM t WHERE n = '" + n + "'"); }
    - void f(String n) { String q = String.format("DELETE FROM t WHERE n = %s", n); c.prepareStatement(q); }
    - void f(String n) { StringBuilder b = new StringBuilder("SELECT a FROM t"); b.append(" WHERE n = ").append(n); j.query(b.toString(), m); }
  valid:
    - void f(String n) { c.prepareStatement("SELECT a FROM " + TABLE + " WHERE n = ?").setString(1, n); }
    - void f(long id) { s.execute("DELETE FROM t WHERE id = " + id); }
    - void f(Runnable task) { pool.execute(task); }
java-command-injection:
  invalid:
    - void f(String h) { Runtime.getRuntime().exec("ping " + h); }
    - void f(String h) { Runtime.getRuntime().exec(new String[] {"/bin/sh", "-c", "ping " + h}); }
  valid: ['void f(String h) { String[] c = {"ping", h}; Runtime.getRuntime().exec(c); }']
java-shell-script:
  invalid: ['void f(String h) { String c = "ping " + h; new ProcessBuilder("sh", "-c", c).start(); }']
  valid: ['void f(String h) { new ProcessBuilder("ping", h); }']
java-unsafe-yaml:
  invalid: ["void f(String s) { new Yaml().load(s); }"]
  valid: ["void f(String s) { new Yaml(new SafeConstructor()).load(s); }"]
java-unsafe-deserialisation:
  invalid: ["Object f(byte[] b) { return new ObjectInputStream(new ByteArrayInputStream(b)).readObject(); }"]
  valid: ["void f(InputStream in) { var s = new ObjectInputStream(in); s.setObjectInputFilter(only); }"]
java-polymorphic-deserialisation: {invalid: ["m.enableDefaultTyping();"], valid: ["m.readValue(s, A.class);"]}
java-code-injection: {invalid: ["void f(String s) { engine.eval(s); }"], valid: ['void f() { engine.eval("1"); }']}
java-xml-external-entities:
  invalid: ["var f = DocumentBuilderFactory.newInstance();"]
  valid: ["var f = DocumentBuilderFactory.newInstance(); f.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);"]
java-path-traversal:
  invalid: ["void f(@RequestParam String n) { new File(DIR, n); }"]
  valid: ["void f(String n) { new File(DIR, n); }"]
java-tls-unverified:
  invalid: ["c.setHostnameVerifier((h, s) -> true);", "public void checkServerTrusted(X[] c, String a) {}"]
  valid: ["public void checkServerTrusted(X[] c, String a) { inner.check(c); }"]
java-weak-cipher: {invalid: ['Cipher.getInstance("AES");'], valid: ['Cipher.getInstance("AES/GCM/NoPadding");']}
java-weak-password-hash:
  invalid: ['void hashPassword() { MessageDigest.getInstance("MD5"); }']
  valid: ['void etag() { MessageDigest.getInstance("MD5"); }']
java-weak-random: {invalid: ["int otp = new Random().nextInt();"], valid: ["int wait = new Random().nextInt();"]}
java-blocking-in-reactive:
  invalid: ["Mono<A> f() { return Mono.just(load().block()); }"]
  valid: ["A f() { return load().block(); }"]
java-string-identity: {invalid: ['boolean b = role == "admin";'], valid: ['String s = role + "admin";']}
java-boxed-identity:
  invalid: ["boolean f(Long a, Long b) { return a == b; }"]
  valid: ["boolean f(long a, Long b) { return a == b; }", "boolean f(String a, String b) { return a == b || a.equals(b); }"]
java-nan-comparison: {invalid: ["boolean b = x == Double.NaN;"], valid: ["double x = Double.NaN;"]}
java-identical-operands: {invalid: ["boolean b = a.x == a.x;"], valid: ["boolean b = a.x == c.x;"]}
java-null-dereference:
  invalid: ["boolean b = s == null && s.isEmpty();", "boolean b = s != null || s.length() > 0;"]
  valid: ["boolean b = s == null || s.isEmpty();", "boolean b = s == null && t.isEmpty();"]
java-self-assignment: {invalid: ["void f(int n) { n = n; }"], valid: ["void f(int n) { this.n = n; }"]}
java-assignment-as-condition: {invalid: ["if (done = true) {}"], valid: ["if (done == true) {}"]}
java-index-past-end:
  invalid: ["for (int i = 0; i <= xs.size(); i++) { g(xs.get(i)); }", "for (int i = 0; i <= xs.length; i++) { s += xs[i]; }"]
  valid: ["for (int i = 0; i <= xs.length; i++) { row[i] = 0; }"]
java-modified-while-iterating:
  invalid: ["for (A x : xs) { if (x.old) { xs.remove(x); } }"]
  valid: ["for (A x : xs) { if (x.old) { xs.remove(x); break; } }"]
java-discarded-result: {invalid: ["s.trim();"], valid: ["s = s.trim();"]}
java-exception-not-thrown: {invalid: ['new IllegalStateException("a");'], valid: ['throw new IllegalStateException("a");']}
java-return-in-finally: {invalid: ["try { g(); } finally { return 1; }"], valid: ["try { return 1; } finally { g(); }"]}
java-inexact-decimal: {invalid: ["var d = new BigDecimal(0.1);"], valid: ['var d = new BigDecimal("0.1");']}
java-week-year: {invalid: ['var f = new SimpleDateFormat("YYYY-MM-dd");'], valid: ['var f = new SimpleDateFormat("yyyy-MM-dd");']}
java-split-on-any-character: {invalid: ['var p = s.split(".");'], valid: ['var p = s.split(",");']}
java-shared-date-format:
  invalid: ["class A { static final SimpleDateFormat F = new SimpleDateFormat(); }"]
  valid: ["class A { final SimpleDateFormat f = new SimpleDateFormat(); }"]
java-double-checked-locking:
  invalid: ["class A { A a; void f() { if (a == null) { synchronized (this) { if (a == null) { a = g(); } } } } }"]
  valid: ["class A { volatile A a; void f() { if (a == null) { synchronized (this) { if (a == null) { a = g(); } } } } }"]
java-useless-lock: {invalid: ["synchronized (new Object()) {}"], valid: ["synchronized (lock) {}"]}
java-thread-not-started: {invalid: ["new Thread(task).run();"], valid: ["new Thread(task).start();"]}
java-unclosed-resource:
  invalid: ["int f() { var in = new FileInputStream(p); return in.read(); }"]
  valid: ["void f() { var in = new FileInputStream(p); in.close(); }", "void f() { try (var in = new FileInputStream(p)) {} }"]
java-library-deserialisation:
  invalid:
    - "class A { Object f(byte[] b) { return SerializationUtils.deserialize(b); } }"
    - "class A { Object f(String s) { return new XStream().fromXML(s); } }"
  valid: ["class A { Object f(String s) { xstream.allowTypes(TYPES); return xstream.fromXML(s); } }"]
undefined-name:
  invalid:
    - "class A { int f(int a) { return a + limit; } }"
    - "class A extends B { int f(int total) { return totl; } }"
  valid:
    - "class A { int f(int a) { return a + limit + java.lang.Integer.SIZE; } int limit; }"
    - "class A extends B { int f(int items) { return items + item + limit; } }"
    - "class A { Object f(Object o) { return o instanceof String s ? g(s, x -> x + 1) : o; } }"
