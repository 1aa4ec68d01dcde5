<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="3" errors="0" time="0.006059282">
    <testsuite name="test/broken.spec.ts" timestamp="2027-01-02T13:02:35.387Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/broken.spec.ts" name="test/broken.spec.ts" time="0">
            <failure message="Cannot find module &apos;../src/nope&apos; imported from &apos;/ci/shop/test/broken.spec.ts&apos;" type="Error">
Error: Cannot find module &apos;../src/nope&apos; imported from &apos;/ci/shop/test/broken.spec.ts&apos;
 ❯ test/broken.spec.ts:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Error: Failed to load url ../src/nope (resolved id: ../src/nope) in /ci/shop/test/broken.spec.ts. Does the file exist?
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/cart.spec.ts" timestamp="2027-01-02T13:02:35.390Z" tests="3" failures="2" errors="0" skipped="0" time="0.006059282">
        <testcase classname="test/cart.spec.ts" name="cart &gt; sums" time="0.002775982">
            <failure message="Cannot read properties of undefined (reading &apos;value&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;value&apos;)
 ❯ src/cart.ts:3:47
 ❯ Cart.sum src/cart.ts:3:18
 ❯ test/cart.spec.ts:4:40
            </failure>
        </testcase>
        <testcase classname="test/cart.spec.ts" name="cart &gt; is empty" time="0.000362601">
        </testcase>
        <testcase classname="test/cart.spec.ts" name="cart &gt; is wrong" time="0.00224495">
            <failure message="expected +0 to be 1 // Object.is equality" type="AssertionError">
AssertionError: expected +0 to be 1 // Object.is equality

- Expected
+ Received

- 1
+ 0

 ❯ test/cart.spec.ts:6:53
            </failure>
        </testcase>
    </testsuite>
</testsuites>
