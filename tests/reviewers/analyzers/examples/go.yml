go-sql-injection:
  invalid:
    - func f(n string) { db.Query("SELECT a FROM t WHERE n = '" + n + "'") }
    - func f(ctx C, n string) { q := fmt.Sprintf("DELETE FROM t WHERE n = %s", n); db.ExecContext(ctx, q) }
    - func f(r *http.Request) { n := r.URL.Query().Get("n"); db.Get(&u, "SELECT a FROM t WHERE n = " + n) }
    - func f(n string) { var b strings.Builder; b.WriteString("SELECT a FROM t WHERE n = "); b.WriteString(n); db.Query(b.String()) }
  valid:
    - func f(n string) { db.Query("SELECT a FROM t WHERE n = $1", n) }
    - func f(n int) { db.Query(fmt.Sprintf("SELECT a FROM t LIMIT %v", n)) }
    - func f(n string) { db.Query(fmt.Sprintf("SELECT a FROM %s WHERE n = ?", table), n) }
go-sql-fragment-injection:
  invalid: ['func f(n string) { db.Where("n = " + n) }']
  valid: ['func f(n string) { db.Where("n = ?", n) }']
go-command-injection:
  invalid: ['func f(d string) { c := "ls " + d; exec.Command("sh", "-c", c).Run() }']
  valid: ['func f(d string) { exec.Command("ls", d); exec.Command("sh", "-c", "ls"); exec.Command("git", "-c", d) }']
go-path-traversal:
  invalid: ['func f(r *http.Request) { os.ReadFile(filepath.Join(dir, r.FormValue("n"))) }']
  valid: ['func f(r *http.Request) { os.ReadFile(filepath.Base(r.FormValue("n"))) }']
go-request-forgery:
  invalid: ['func f(r *http.Request) { http.Get(r.FormValue("u")) }']
  valid: ["func f(u string) { http.Get(u) }"]
go-html-injection:
  invalid: ['func f(r *http.Request) { g(template.HTML(r.FormValue("n"))) }']
  valid: ['func f() { g(template.HTML("<b>")) }']
go-unsafe-deserialisation:
  invalid: ["func f(r *http.Request) { gob.NewDecoder(r.Body).Decode(&v) }"]
  valid: ["func f(r *http.Request) { json.NewDecoder(r.Body).Decode(&v) }"]
go-tls-unverified:
  invalid: ["var c = tls.Config{InsecureSkipVerify: true}"]
  valid: ["var c = tls.Config{InsecureSkipVerify: lax}"]
go-weak-random: {invalid: ["func newToken() int { return rand.Intn(9) }"], valid: ["func pick() int { return rand.Intn(9) }"]}
go-weak-password-hash: {invalid: ["var h = md5.Sum(password)"], valid: ["var h = md5.Sum(body)"]}
go-missing-import:
  invalid: ["package p\nimport \"os\"\nfunc f() { fmt.Println(os.Args) }"]
  valid: ["package p\nimport \"encoding/json\"\nfunc f(time T) { json.Marshal(time.Hour) }"]
go-defer-in-loop:
  invalid: ["func f() { for _, p := range ps { h := open(p); defer h.Close() } }"]
  valid: ["func f() { for _, h := range hs { func() { defer h.Close() }() } }"]
go-defer-before-error-check:
  invalid: ["func f() {\nr, err := get()\ndefer r.Body.Close()\nif err != nil { return }\n}"]
  valid: ["func f() {\nr, err := get()\nif err != nil { return }\ndefer r.Body.Close()\n}"]
go-deferred-lock:
  invalid: ["func f() {\nmu.Lock()\ndefer mu.Lock()\n}"]
  valid: ["func f() {\nmu.Unlock()\ndefer mu.Lock()\n}"]
go-mismatched-unlock:
  invalid: ["func f() {\ns.mu.RLock()\ndefer s.mu.Unlock()\n}"]
  valid: ["func f() {\na.RLock()\ndefer b.Unlock()\n}"]
go-return-while-locked:
  invalid: ["func f() {\nmu.Lock()\nif a { return }\nmu.Unlock()\n}"]
  valid: ["func f() {\nmu.Lock()\nif a { mu.Unlock(); return }\nmu.Unlock()\n}"]
go-lock-copied: {invalid: ["func f(wg sync.WaitGroup) {}"], valid: ["func f(wg *sync.WaitGroup) {}"]}
go-add-inside-goroutine:
  invalid: ["func f() { go func() { wg.Add(1); g() }() }"]
  valid: ["func f() { wg.Add(1); go func() { wg.Done() }() }"]
go-unbuffered-signal-channel:
  invalid: ["func f() { c := make(chan os.Signal); signal.Notify(c) }"]
  valid: ["func f() { c := make(chan os.Signal, 1); signal.Notify(c) }"]
go-lost-cancel:
  invalid: ["func f() { ctx, _ := context.WithCancel(p) }"]
  valid: ["func f() { ctx, stop := context.WithCancel(p) }"]
go-nil-map-write:
  invalid: ["func f() {\nvar m map[string]int\nm[k] = 1\n}"]
  valid: ["func f() {\nvar m map[string]int\nm = make(map[string]int)\nm[k] = 1\n}"]
go-ignored-error: {invalid: ["func f() { r, _ := http.Get(u) }"], valid: ["func f() { r, err := http.Get(u) }"]}
go-inverted-error-check:
  invalid: ["func f() { if err == nil { return nil, err } }"]
  valid: ["func f() { if err == nil { return v, err } }"]
go-missing-return-after-error:
  invalid: ["func f() {\nif !ok {\nhttp.Error(w, m, 403)\n}\ndrop()\n}"]
  valid: ["func f() {\nif !ok {\nhttp.Error(w, m, 403)\nreturn\n}\ndrop()\n}", "func f() {\nif !ok {\nhttp.Error(w, m, 403)\n}\n}"]
go-index-past-end:
  invalid: ["func f() { for i := 0; i <= len(xs); i++ { s += xs[i] } }"]
  valid: ["func f() { for i := 0; i <= len(xs); i++ { row[i] = 0 } }"]
go-identical-operands: {invalid: ["var b = a.x == a.x"], valid: ["var b = a.x == c.x"]}
go-discarded-result:
  invalid: ["func f() { strings.TrimSpace(s) }", 'func f() { fmt.Errorf("a %d", 1) }']
  valid: ["func f() { s = strings.TrimSpace(s) }"]
go-break-leaves-only-select:
  invalid: ["func f() { for { select { case <-ctx.Done(): break } } }"]
  valid: ["func f() { for { select { case <-ctx.Done(): return } } }"]
go-sleep-nanoseconds: {invalid: ["func f() { time.Sleep(5) }"], valid: ["func f() { time.Sleep(5 * time.Second) }"]}
go-swapped-date-layout: {invalid: ['var s = t.Format("2006-02-01")'], valid: ['var s = t.Format("2006-01-02")']}
syntax-error:
  invalid: ["func f() { if a { g() }"]
  valid: ['var rule = Rule{Pattern: new("title=[")}']
