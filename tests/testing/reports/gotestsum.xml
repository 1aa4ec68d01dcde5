<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="3" errors="0" time="0.161612">
	<testsuite tests="4" failures="3" time="0.005000" name="example.com/shop/cart" timestamp="2027-01-02T13:03:41Z">
		
		<testcase classname="example.com/shop/cart" name="TestTotal/empty_cart" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal/empty_cart&#xA;    cart_test.go:9: got 1, want 0&#xA;--- FAIL: TestTotal/empty_cart (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal&#xA;--- FAIL: TestTotal (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestFirst" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFirst&#xA;--- FAIL: TestFirst (0.00s)&#xA;panic: runtime error: index out of range [0] with length 0 [recovered, repanicked]&#xA;&#xA;goroutine 9 [running]:&#xA;testing.tRunner.func1.2({0x574440, 0x10587a46e0f0})&#xA;&#x9;/usr/local/go/src/testing/testing.go:1974 +0x232&#xA;testing.tRunner.func1()&#xA;&#x9;/usr/local/go/src/testing/testing.go:1977 +0x349&#xA;panic({0x574440?, 0x10587a46e0f0?})&#xA;&#x9;/usr/local/go/src/runtime/panic.go:860 +0x13a&#xA;example.com/shop/cart.(*Cart).First(...)&#xA;&#x9;/ci/shop/cart/cart.go:6&#xA;example.com/shop/cart.TestFirst(0x10587a4f4908?)&#xA;&#x9;/ci/shop/cart/cart_test.go:14 +0xa&#xA;testing.tRunner(0x10587a4f4908, 0x592e48)&#xA;&#x9;/usr/local/go/src/testing/testing.go:2036 +0xea&#xA;created by testing.(*T).Run in goroutine 1&#xA;&#x9;/usr/local/go/src/testing/testing.go:2101 +0x4c5&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestOk" time="0.000000"></testcase>
	</testsuite>
</testsuites>
