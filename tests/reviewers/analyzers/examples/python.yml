# For each rule, code that it must report (invalid) and code that it must leave alone (valid).
F821:
  invalid: ["def f():\n    return totl"]
  valid: ["from __future__ import annotations\ndef f(x: Later): ...", "def f(x: 'Later'): ..."]
F811:
  invalid: ["def test_a(): ...\ndef test_a(): ..."]
  valid: ["import os\nimport os", "from a import show\n@show.register\ndef f(): ...\ndef f(): ..."]
F507:
  invalid: ["x = '%s %s' % (1,)"]
  valid: ["import pytest\nwith pytest.raises(TypeError):\n    '%s %s' % (1,)"]
F601:
  invalid: ["x = {'a': 1, 'a': 2}"]
  valid: ["x = {'a': 1, 'a': 1}"]
B006:
  invalid: ["def f(x, seen=[]):\n    seen.append(x)", "def f(x, d: dict = {}):\n    d[x] = 1"]
  valid: ["def f(x, seen=[]):\n    return x in seen", "def f(s=[]):\n    s = list(s)\n    s.append(1)"]
B008:
  invalid: ["import time\ndef f(at=time.time()): ..."]
  valid: ["from fastapi import Depends\ndef f(db=Depends(int)): ..."]
B015:
  invalid: ["def f(a):\n    a.x == 1\n    return a"]
  valid: ["def f(a):\n    try:\n        a < 1\n    except TypeError:\n        return 1"]
B023:
  invalid:
    - "def f(fs):\n    for i in range(3):\n        fs.append(lambda: i)"
    - "fs = [lambda: i for i in range(3)]"
    - "def f(fs):\n    for i in range(3):\n        def g():\n            return i\n        fs.append(g)"
  valid: ["def f(run):\n    for i in range(3):\n        run(lambda: i)"]
B034:
  invalid: ["import re\nre.sub('a', 'b', 'c', re.I)"]
  valid: ["import re\nre.sub('a', 'b', 'c', 1)"]
B909:
  invalid: ["def f(xs):\n    for x in xs:\n        if x:\n            xs.remove(x)"]
  valid: ["def f(xs):\n    for x in xs:\n        xs.append(x)"]
PLR0124:
  invalid: ["def f(a, b):\n    return a == a"]
  valid: ["def is_nan(a):\n    return a != a"]
RUF064:
  invalid: ["import os\nos.chmod('a', 644)"]
  valid: ["import os\nos.chmod('a', 420)"]
T100:
  invalid: ["breakpoint()"]
  valid: ["import pdb"]
ASYNC251:
  invalid: ["import time\nasync def f():\n    time.sleep(1)"]
  valid: ["import time\nasync def f():\n    def g():\n        time.sleep(1)"]
ASYNC210:
  invalid: ["import requests\nasync def f(u):\n    return requests.get(u, timeout=1)"]
  valid: ["import requests\ndef f(u):\n    return requests.get(u, timeout=1)"]
S602:
  invalid:
    - "import subprocess as sp\ndef f(d):\n    sp.run(f'ls {d}', shell=True)"
    - "from subprocess import check_output\ndef f(d):\n    c = 'ls ' + d\n    check_output(c, shell=True)"
    - "import subprocess\ndef f(d):\n    c = ['ls']\n    c.append(d)\n    subprocess.call(' '.join(c), shell=True)"
  valid:
    - "import subprocess\nsubprocess.run('ls | wc', shell=True)"
    - "import shlex, subprocess\ndef f(d):\n    subprocess.run(f'ls {shlex.quote(d)}', shell=True)"
    - "import shlex, subprocess\ndef f(d):\n    d = shlex.quote(d)\n    subprocess.run('ls ' + d, shell=True)"
S605:
  invalid: ["import os\ndef f(h):\n    os.system('ping %s' % h)", "import os\ndef f(h):\n    os.popen('ping {}'.format(h.strip()))"]
  valid: ["import os\nC = 'ls'\ndef f(h):\n    os.system(C + ' -l')", "import os\ndef f(n: int):\n    os.system(f'kill {n}')"]
S307:
  invalid: ["def f(text):\n    return eval(text)"]
  valid: ["x = eval('1 + 1')"]
S301:
  invalid:
    - "import pickle\ndef f(blob):\n    return pickle.loads(blob)"
    - "import pickle, base64\nfrom flask import request\ndef f():\n    return pickle.loads(base64.b64decode(request.cookies['a']))"
    - "import pickle\ndef f(path):\n    with open(path, 'rb') as s:\n        return pickle.load(s)"
  valid: ["import pickle\ndef f(x):\n    return pickle.loads(pickle.dumps(x))"]
S506:
  invalid: ["import yaml\ndef f(t):\n    yaml.load(t)", "import yaml\ndef f(t):\n    yaml.load(t, Loader=yaml.Loader)"]
  valid: ["import yaml\nfrom a import Ours\ndef f(t):\n    yaml.load(t, Loader=Ours)"]
S501:
  invalid: ["import requests\nrequests.get('u', verify=False, timeout=1)"]
  valid: ["import requests\ndef f(lax):\n    if lax:\n        requests.get('u', verify=False, timeout=1)"]
S324:
  invalid: ["import hashlib\ndef f(password):\n    return hashlib.md5(password).hexdigest()"]
  valid: ["import hashlib\ndef etag(body):\n    return hashlib.md5(body).hexdigest()"]
S311:
  invalid: ["import random\nreset_token = random.randint(0, 9999)"]
  valid: ["import random\ndelay = random.random()"]
S103:
  invalid: ["import os\nos.chmod('a', 0o777)"]
  valid: ["import os\nos.chmod('a', 0o755)"]
S704:
  invalid: ["from markupsafe import Markup\ndef f(request):\n    return Markup(f\"<b>{request.args['q']}</b>\")"]
  valid: ["from markupsafe import Markup\ndef f(html):\n    return Markup(html)"]
py-sql-injection:
  invalid:
    - "def f(c, n):\n    c.execute(f\"SELECT * FROM t WHERE n = '{n}'\")"
    - "def f(c, n):\n    q = 'SELECT * FROM t'\n    if n:\n        q += ' WHERE n = ' + n\n    c.execute(q)"
    - "def f(c, n):\n    q = 'DELETE FROM t WHERE n = %s' % n\n    r = q\n    c.execute(r)"
    - "def f(c, n):\n    c.execute(text('SELECT a FROM t ORDER BY {col}'.format(col=n)))"
    - "def f(c):\n    n = request.args.get('n')\n    c.execute('SELECT a FROM t WHERE n = ' + str(n))"
    - "def f(c, ids):\n    c.execute(f\"SELECT a FROM t WHERE id IN ({','.join(ids)})\")"
    - "def f(c, ids):\n    c.execute('SELECT a FROM t WHERE id IN (%s)' % ','.join(str(i) for i in ids))"
    - "def f(c, table):\n    c.execute(f'SELECT count(*) FROM {table}')"
    - "Q = 'SELECT a FROM t WHERE n = {}'\ndef f(c, n):\n    c.execute(Q.format(n))"
  valid:
    - "def f(c, n):\n    c.execute('SELECT * FROM t WHERE n = %s', (n,))"
    - "T = 't'\ndef f(c, n):\n    c.execute(f'SELECT * FROM {T} WHERE n = ?', [n])"
    - "def f(c, ids):\n    marks = ','.join('?' for _ in ids)\n    c.execute(f'SELECT a FROM t WHERE id IN ({marks})', ids)"
    - "def f(c, ids):\n    marks = ','.join(['?'] * len(ids))\n    c.execute(f'SELECT a FROM t WHERE id IN ({marks})', ids)"
    - "def f(c, n):\n    c.execute('SELECT a FROM t LIMIT %d' % n)"
    - "def f(c, n):\n    c.execute(f'SELECT a FROM t LIMIT {int(n)}')"
    - "def f(c, k):\n    if k not in COLUMNS:\n        raise ValueError\n    c.execute(f'SELECT a FROM t ORDER BY {k}')"
    - "def f(c, k):\n    c.execute(f'SELECT a FROM t ORDER BY {COLUMNS[k]}')"
    - "def f(c, up):\n    c.execute('SELECT a FROM t ORDER BY a ' + ('ASC' if up else 'DESC'))"
    - "def f(c, k):\n    if not re.fullmatch('(a|b)', k):\n        return\n    c.execute(f'SELECT a FROM t ORDER BY {k}')"
    - "def f(c, sql):\n    c.execute(sql)"
    - "def f(c, n):\n    log(f'SELECT a FROM t WHERE n = {n}')"
    - "def f(c, n):\n    c.execute(sql.SQL('SELECT a FROM {}').format(sql.Identifier(n)))"
py-sql-fragment-injection:
  invalid: ["def f(n):\n    users.extra(where=['n = %s' % n])"]
  valid: ["def f(n):\n    users.extra(where=['n = %s'], params=[n])"]
py-command-injection:
  invalid: ["async def f(d):\n    await asyncio.create_subprocess_shell('ls ' + d)"]
  valid: ["async def f(d):\n    await asyncio.create_subprocess_shell('ls ' + quote(d))"]
py-shell-script:
  invalid: ["def f(d):\n    subprocess.run(['sh', '-c', f'ls {d}'])", "def f(d):\n    c = ['bash', '-c']\n    c.append(d)\n    run(c)"]
  valid: ["def f(d):\n    subprocess.run(['ls', d])", "def f(d):\n    subprocess.run(['sh', '-c', 'ls $1', 'sh', d])"]
py-unsafe-deserialisation:
  invalid: ["def f(t):\n    yaml.unsafe_load(t)"]
  valid: ["def f(t):\n    yaml.safe_load(t)"]
py-template-injection:
  invalid: ["def f():\n    return render_template_string('Hi ' + request.args['n'])"]
  valid: ["def f():\n    return render_template_string('Hi {{ n }}', n=request.args['n'])"]
py-path-traversal:
  invalid: ["def f():\n    return open(os.path.join(ROOT, request.args['n']))"]
  valid: ["def f():\n    return open(secure_filename(request.args['n']))", "def f(path):\n    return open(path)", "open(input('File: '))"]
py-request-forgery:
  invalid: ["def f():\n    requests.get(request.args['url'])"]
  valid: ["def f():\n    requests.get('https://a.example/' + request.args['id'])"]
py-nested-event-loop:
  invalid: ["async def f():\n    asyncio.run(g())"]
  valid: ["def f():\n    asyncio.run(g())"]
py-missing-await:
  invalid: ["async def f():\n    asyncio.sleep(1)", "class A:\n    async def save(self): ...\n    async def f(self):\n        self.save()"]
  valid: ["async def g(): ...\nasync def f():\n    await g()\n    print(1)"]
py-discarded-result:
  invalid: ["def f(s):\n    s.strip()\n    return s"]
  valid: ["def f(s):\n    return s.strip()"]
py-in-place-result:
  invalid: ["def f():\n    xs = [2, 1]\n    ys = xs.sort()"]
  valid: ["def f(cursor):\n    ys = cursor.sort()"]
syntax-error:
  invalid: ["def f(:\n    pass"]
  valid: ["type Pair[T] = tuple[T, T]"]
py-blocking-connection:
  invalid: ["async def f(d):\n    return psycopg2.connect(d)"]
  valid: ["def f(d):\n    return psycopg2.connect(d)"]
py-blocking-client:
  invalid:
    - "async def f(u):\n    with requests.Session() as s:\n        return s.post(u)"
    - "s3 = boto3.client('s3')\nasync def f(k):\n    return s3.get_object(Key=k)"
    - "class A:\n    def __init__(self):\n        self.s = requests.Session()\n    async def f(self, u):\n        return self.s.get(u)"
  valid:
    - "s = requests.Session()\nasync def f(u):\n    return await asyncio.to_thread(s.get, u)"
    - "s = requests.Session()\nasync def f(s):\n    return s.get('key')"
    - "import redis.asyncio as redis\nr = redis.Redis()\nasync def f():\n    return r.get('key')"
py-unsafe-model-load:
  invalid: ["def f(request):\n    return joblib.load(request.files['m'])"]
  valid: ["def f(path):\n    return joblib.load(path)"]
