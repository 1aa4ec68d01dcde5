<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="2" errors="0" time="0.244">
  <testsuite name="price" errors="0" failures="2" skipped="1" timestamp="2027-01-02T13:02:34" time="0.164" tests="4">
    <testcase classname="price total is discounted" name="price total is discounted" time="0.003">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 10
Received: 9
    at Object.toBe (/ci/shop/test/price.test.js:3:57)
    at Promise.finally.completed (/ci/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)</failure>
    </testcase>
    <testcase classname="price rate of unknown" name="price rate of unknown" time="0">
      <failure>TypeError: Cannot read properties of undefined (reading &apos;toFixed&apos;)
    at toFixed (/ci/shop/src/price.js:2:27)
    at Object.rate (/ci/shop/test/price.test.js:4:35)
    at Promise.finally.completed (/ci/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)</failure>
    </testcase>
    <testcase classname="price rate of A" name="price rate of A" time="0.001">
    </testcase>
    <testcase classname="price later" name="price later" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>
