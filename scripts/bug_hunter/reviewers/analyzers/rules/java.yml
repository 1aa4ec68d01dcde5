# `metadata` has the keys of `Rule` in hits.py. A check looks at $INPUT, or else at the first
# argument of the call. The language is added when the file is loaded.
id: java-sql-injection
rule:
  kind: method_invocation
  has:
    field: name
    regex: ^(execute(Query|Update|LargeUpdate)?|addBatch|prepare(Statement|Call)|create(Native|SQL)?Query|query(For\w+)?|update|rawQuery|execSQL)$
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: sql
  message: "SQL injection: {detail} is spliced into the query that `{code}` runs, so whoever controls it can read or change any data."
  example: "PreparedStatement query = connection.prepareStatement(\"SELECT * FROM users WHERE name = ?\");\nquery.setString(1, name);"
---
id: java-command-injection
rule:
  kind: method_invocation
  all:
    - has: {field: name, regex: ^exec$}
    - has: {field: object, regex: '(?i)runtime(\(\))?$|^rt$'}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: command_or_script
  message: "Command injection: {detail} becomes part of the command line in `{code}`, so whoever controls it decides what is run."
  example: new ProcessBuilder("git", "log", "--", path).start();
---
id: java-shell-script
rule:
  any:
    - {kind: object_creation_expression, has: {field: type, regex: ProcessBuilder$}}
    - {kind: method_invocation, has: {field: name, regex: ^command$}}
  has: {field: arguments, pattern: $INPUT}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: shell_script
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: new ProcessBuilder("git", "log", "--", path).start();
---
id: java-unsafe-yaml
rule:
  kind: method_invocation
  all:
    - has: {field: name, regex: '^load(All)?$'}
    - has: {field: object, regex: '^new Yaml\(\)$|^yaml$'}
  inside: {kind: program, regex: new Yaml\(\), stopBy: end}
metadata:
  type: security
  confidence: 0.65
  check: serialised
  message: "Unsafe deserialisation: before SnakeYAML 2, `{code}` builds whatever classes {detail} names, which can run code."
  example: new Yaml(new SafeConstructor(new LoaderOptions())).load(text);
---
id: java-unsafe-deserialisation
rule:
  kind: object_creation_expression
  has: {field: type, regex: (^|\.)(ObjectInputStream|XMLDecoder)$}
  not:
    any:
      - has: {kind: class_body}
      - inside: {kind: method_declaration, regex: setObjectInputFilter|ObjectOutputStream, stopBy: end}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: serialised
  message: "Unsafe deserialisation: `{code}` builds whatever classes {detail} names, which can run code."
  example: stream.setObjectInputFilter(ObjectInputFilter.Config.createFilter("com.example.*;!*"));
---
id: java-library-deserialisation
rule:
  kind: method_invocation
  regex: '^([\w.]*SerializationUtils\.(<\w+>)?deserialize|(new XStream\(\)|(?i:xstream))\.fromXML)\('
  not: {inside: {kind: program, regex: allowTypes, stopBy: end}}
metadata:
  type: security
  severity: critical
  confidence: 0.88
  check: serialised
  message: "Unsafe deserialisation: `{code}` builds whatever classes {detail} names, which can run code."
  example: mapper.readValue(bytes, Order.class); // a format that holds only data
---
id: java-polymorphic-deserialisation
rule: {kind: method_invocation, any: [has: {field: name, regex: ^enableDefaultTyping$}, has: {field: arguments, regex: ^\((AnyTypePermission\.ANY|LaissezFaireSubTypeValidator)}]}
metadata:
  type: security
  confidence: 0.85
  message: "Unsafe deserialisation: `{code}` lets a document name any class to build, which can run code."
  example: mapper.activateDefaultTyping(BasicPolymorphicTypeValidator.builder().allowIfSubType(Shape.class).build());
---
id: java-code-injection
rule: {kind: method_invocation, has: {field: name, regex: ^(eval|parseExpression)$}, all: [has: {field: object, regex: '(?i)engine|spel|^parser$'}]}
metadata:
  type: security
  severity: critical
  confidence: 0.88
  check: code
  message: "Code injection: `{code}` runs {detail} as a script, so whoever controls it can run any code."
  example: bindings.put("name", name); // pass data to a fixed script
---
id: java-xml-external-entities
rule:
  kind: method_invocation
  regex: ^(DocumentBuilderFactory|SAXParserFactory|XMLInputFactory)\.newInstance\(\)$
  not: {inside: {kind: program, regex: disallow-doctype-decl|SECURE_PROCESSING|ACCESS_EXTERNAL|SUPPORT_DTD|external-general-entities|EXTERNAL_ENTITIES, stopBy: end}}
metadata:
  type: security
  confidence: 0.68
  message: "The parser from `{code}` resolves external entities, so a document can read local files and reach internal hosts."
  example: factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
---
id: java-path-traversal
rule:
  kind: object_creation_expression
  all:
    - has: {field: type, regex: '^File(InputStream|OutputStream|Reader|Writer)?$'}
    - has: {field: arguments, pattern: $INPUT}
  not: {inside: {kind: method_declaration, regex: getCanonical|normalize\(, stopBy: end}}
metadata:
  type: security
  confidence: 0.8
  check: request
  message: "Path traversal: {detail} chooses the file in `{code}`, so `../` reaches any file that the server can."
  example: "Path file = folder.resolve(name).normalize();\nif (!file.startsWith(folder)) throw new SecurityException(name);"
---
id: java-tls-unverified
rule:
  any:
    - {kind: method_declaration, regex: 'void checkServerTrusted\([^)]*\)[^{]*\{\s*\}$', has: {field: name, pattern: $WHAT}}
    - kind: method_invocation
      all:
        - has: {field: name, regex: "[hH]ostnameVerifier$", pattern: $WHAT}
        - has: {field: arguments, regex: '->\s*true\)$|NoopHostnameVerifier|ALLOW_ALL'}
metadata:
  type: security
  confidence: 0.8
  check: unconditional
  message: "`$WHAT` accepts any server here, so anyone on the network can read and change the traffic."
  example: trustManagerFactory.init(keyStoreWithInternalAuthority);
---
id: java-weak-cipher
rule: {kind: method_invocation, regex: '^Cipher\.getInstance\("(AES|(DES|DESede|RC4|RC2|Blowfish|AES/ECB)(/[^"]*)?)"\)$'}
metadata:
  type: security
  confidence: 0.75
  message: "`{code}` picks a broken cipher or ECB mode, which shows patterns of the plain text."
  example: Cipher.getInstance("AES/GCM/NoPadding")
---
id: java-weak-password-hash
rule: {kind: method_invocation, regex: '^MessageDigest\.getInstance\("(MD5|SHA-?1)"\)$'}
metadata:
  type: security
  confidence: 0.8
  check: about_passwords
  message: "`{code}` hashes a password with a fast, broken hash, so leaked hashes are easy to crack."
  example: SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
---
id: java-weak-random
rule: {any: [{kind: object_creation_expression, regex: ^new Random\(\)$}, {kind: method_invocation, regex: ^Math\.random\(\)$}]}
metadata:
  type: security
  confidence: 0.8
  check: about_secrets
  message: "`{code}` is predictable, and here it makes a secret, which can then be guessed."
  example: new SecureRandom().nextBytes(token);
---
id: java-blocking-in-reactive
rule:
  kind: method_invocation
  regex: ^Thread\.sleep\(|\.block(First|Last)?\(\)$
  inside:
    kind: method_declaration
    has: {field: type, regex: ^(Mono|Flux|Uni|Multi)<}
    not: {regex: boundedElastic|runSubscriptionOn|@Blocking}
    stopBy: {kind: method_declaration}
metadata:
  type: performance
  confidence: 0.85
  message: "`{code}` blocks in a reactive method, so it stalls the event loop and every request on it."
  example: return load(id).flatMap(this::save); // compose instead of waiting
---
id: java-string-identity
rule:
  kind: binary_expression
  all: [has: {field: operator, regex: "^[=!]=$"}, has: {kind: string_literal}]
metadata:
  confidence: 0.9
  message: "`{code}` compares references, not text, so it is wrong for an equal string that was built at run time."
  example: '"admin".equals(role)'
---
id: java-boxed-identity
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: "^[=!]=$"}
    - has: {field: left, kind: identifier}
    - has: {field: right, kind: identifier}
metadata:
  confidence: 0.8
  check: boxed_operands
  tests: doubt
  message: "`{code}` compares two `{detail}` objects by reference, so it is wrong for equal values."
  example: Objects.equals(first, second)
---
id: java-nan-comparison
rule:
  kind: binary_expression
  all: [has: {field: operator, regex: "^[=!]=$"}, has: {regex: ^(Double|Float)\.NaN$}]
metadata:
  confidence: 0.95
  message: "Nothing equals NaN, so `{code}` always has the same result."
  example: Double.isNaN(value)
---
id: java-identical-operands
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: ^(&&|\|\||<|>|<=|>=|-|==)$}
    - has: {field: left, pattern: $SIDE, regex: '^[a-zA-Z][^(]*[.\s][^(]*$'}
    - has: {field: right, pattern: $SIDE}
metadata:
  confidence: 0.8
  tests: doubt
  message: "Both sides of `{code}` are the same, so one of them is not the value that was meant."
---
id: java-null-dereference
rule:
  kind: binary_expression
  any:
    - all: [has: {field: operator, regex: ^&&$}, has: {field: left, pattern: $NAME == null}]
    - all: [has: {field: operator, regex: ^\|\|$}, has: {field: left, pattern: $NAME != null}]
  has: {field: right, any: [has: {field: object, pattern: $NAME}, has: {has: {field: object, pattern: $NAME}}]}
metadata:
  confidence: 0.95
  message: "`{code}` uses `$NAME` exactly when it is null, so it throws NullPointerException."
  example: name == null || name.isEmpty()
---
id: java-self-assignment
rule:
  kind: assignment_expression
  all: [has: {field: operator, regex: ^=$}, has: {field: left, kind: identifier, pattern: $NAME}, has: {field: right, pattern: $NAME}]
fix: this.$NAME = $NAME
metadata:
  confidence: 0.9
  message: "`{code}` assigns the variable to itself, so the field keeps its old value."
---
id: java-assignment-as-condition
rule:
  kind: assignment_expression
  regex: '^[\w.]+\s*=\s*(true|false)$'
  all: [has: {field: left, pattern: $LEFT}, has: {field: right, pattern: $RIGHT}]
  inside: {kind: parenthesized_expression, inside: {kind: if_statement, field: condition}}
fix: $LEFT == $RIGHT
metadata:
  confidence: 0.95
  message: "`if ({code})` assigns instead of comparing, so the same branch is always taken."
---
id: java-index-past-end
rule:
  kind: for_statement
  all:
    - has: {field: init, regex: '=\s*0;$'}
    - has: {field: condition, pattern: $TEST, regex: '^\w+ *<= *[\w.]+\.(length|length\(\)|size\(\))$'}
    - has: {field: condition, all: [has: {field: left, pattern: $I}, has: {field: right, has: {field: object, pattern: $LIST}}]}
    - has:
        field: body
        not: {regex: '[<=>] *[\w.]+\.(length|size)\b'}
        has: {stopBy: end, any: [{kind: array_access, all: [has: {field: array, pattern: $LIST}, has: {field: index, pattern: $I}]}, pattern: $LIST.get($I), pattern: $LIST.charAt($I)]}
metadata:
  confidence: 0.9
  message: "The loop runs while `$TEST`, so its last turn reads past the end and throws."
  example: for (int i = 0; i < items.size(); i++) {
---
id: java-modified-while-iterating
rule:
  kind: expression_statement
  has: {kind: method_invocation, all: [has: {field: name, regex: ^(remove|add|clear)$}, has: {field: object, pattern: $LIST}]}
  inside: {kind: enhanced_for_statement, has: {field: value, pattern: $LIST}, stopBy: {kind: lambda_expression}}
  not:
    any:
      - precedes: {any: [kind: break_statement, kind: return_statement], stopBy: end}
      - inside: {kind: program, regex: CopyOnWrite|Concurrent(Hash|Linked|Skip), stopBy: end}
metadata:
  confidence: 0.85
  message: "`{code}` changes `$LIST` while the loop walks it, which throws ConcurrentModificationException."
  example: items.removeIf(item -> item.isExpired());
---
id: java-discarded-result
rule:
  kind: method_invocation
  has: {field: name, regex: ^(trim|toLowerCase|toUpperCase|substring|concat|(plus|minus)(Days|Hours|Minutes|Seconds|Months|Years))$}
  inside: {kind: expression_statement, not: {inside: {kind: switch_rule}}}
  not: {regex: trim\(\)$, has: {field: object, regex: '(?i)buf|cache|list|builder|^this$'}}
  all: [has: {field: object, regex: .}]
metadata:
  confidence: 0.78
  tests: doubt
  message: "`{code}` returns a new value and changes nothing, and the result is thrown away."
  example: name = name.trim();
---
id: java-exception-not-thrown
rule:
  kind: object_creation_expression
  has: {field: type, regex: (Exception|Error)$}
  inside: {kind: expression_statement, not: {inside: {kind: switch_rule}}}
  pattern: $ERROR
fix: throw $ERROR
metadata:
  confidence: 0.92
  tests: doubt
  message: "`{code}` creates the exception but does not throw it, so the code carries on."
---
id: java-return-in-finally
rule: {kind: return_statement, inside: {kind: block, inside: {kind: finally_clause}}}
metadata:
  confidence: 0.8
  message: "`{code}` in a `finally` block discards any exception, and any value that the `try` returned."
---
id: java-inexact-decimal
rule: {kind: object_creation_expression, regex: '^new BigDecimal\(\d*\.\d*[1-46-9]\d*\)$', has: {field: arguments, has: {nthChild: 1, pattern: $NUMBER}}}
fix: new BigDecimal("$NUMBER")
metadata:
  confidence: 0.8
  tests: doubt
  message: "`{code}` takes the nearest binary fraction, not $NUMBER, so sums and comparisons are off."
---
id: java-week-year
rule:
  kind: string_literal
  regex: '^"[^w]*(YYYY[^w]*MM|MM[^w]*YYYY)[^w]*"$'
  inside: {inside: {regex: ^(new SimpleDateFormat|DateTimeFormatter\.ofPattern)\(}}
metadata:
  confidence: 0.88
  message: "`YYYY` in {code} is the week-based year, so dates around New Year get the wrong year."
  example: DateTimeFormatter.ofPattern("yyyy-MM-dd")
---
id: java-split-on-any-character
rule: {kind: method_invocation, all: [has: {field: name, regex: ^(split|replaceAll)$}, has: {field: arguments, regex: '^\("[.|]"[,)]'}], not: {regex: '"\*"\)$'}}
metadata:
  confidence: 0.85
  message: "`{code}` takes a regular expression, in which this character matches everywhere."
  example: name.split(Pattern.quote("."))
---
id: java-shared-date-format
rule:
  kind: field_declaration
  all:
    - has: {kind: modifiers, regex: \bstatic\b}
    - has: {field: type, regex: '^(Simple)?DateFormat$'}
    - has: {field: declarator, has: {field: name, pattern: $NAME}}
  not: {inside: {kind: class_body, regex: \bsynchronized\b}}
metadata:
  type: concurrency
  confidence: 0.72
  message: "`$NAME` is a static date format, which is not thread-safe, so two threads that use it get garbled dates."
  example: static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern("yyyy-MM-dd");
---
id: java-double-checked-locking
rule:
  kind: if_statement
  all:
    - has: {field: condition, has: {pattern: $FIELD == null}}
    - has:
        field: consequence
        has: {kind: synchronized_statement, has: {field: body, has: {kind: if_statement, has: {field: condition, has: {pattern: $FIELD == null}}}}}
  not: {inside: {kind: class_body, regex: \bvolatile\b, stopBy: end}}
metadata:
  type: concurrency
  confidence: 0.8
  message: "`$FIELD` is tested outside the lock and is not volatile, so another thread can see a half-built object."
  example: private static volatile Service instance;
---
id: java-useless-lock
rule: {kind: parenthesized_expression, regex: ^\(new Object\(\)\)$, inside: {kind: synchronized_statement}}
metadata:
  type: concurrency
  confidence: 0.95
  message: "`synchronized {code}` locks a new object each time, so it excludes no other thread."
  example: synchronized (lock) { // a final field
---
id: java-thread-not-started
rule: {kind: method_invocation, regex: '(?s)^new Thread\(.*\)\.run\(\)$', has: {field: object, pattern: $THREAD}}
fix: $THREAD.start()
metadata:
  type: concurrency
  confidence: 0.92
  message: "`{code}` does the work on the calling thread; only `start()` starts a new one."
---
id: java-unclosed-resource
rule:
  kind: local_variable_declaration
  has: {field: declarator, regex: '^\w+\s*=\s*(new File(InputStream|OutputStream|Reader|Writer)\(|new Buffered\w+\(\s*new File|DriverManager\.getConnection\()', has: {field: name, pattern: $INPUT}}
metadata:
  type: performance
  confidence: 0.75
  check: never_closed
  message: "`$INPUT` is opened here and never closed, so each call leaks a handle."
  example: try (InputStream in = new FileInputStream(file)) {
