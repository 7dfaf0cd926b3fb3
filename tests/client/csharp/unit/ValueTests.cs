using System;
using System.Linq;
using Crier.Wire;
using NUnit.Framework;

namespace Crier.Tests
{
    [TestFixture]
    public sealed class ValueTests
    {
        [TestCase(0L, "00")]
        [TestCase(127L, "7F")]
        [TestCase(128L, "CC-80")]
        [TestCase(65535L, "CD-FF-FF")]
        [TestCase(4294967295L, "CE-FF-FF-FF-FF")]
        [TestCase(long.MaxValue, "CF-7F-FF-FF-FF-FF-FF-FF-FF")]
        [TestCase(-32L, "E0")]
        [TestCase(-33L, "D0-DF")]
        [TestCase(-129L, "D1-FF-7F")]
        [TestCase(-32769L, "D2-FF-FF-7F-FF")]
        [TestCase(long.MinValue, "D3-80-00-00-00-00-00-00-00")]
        public void An_integer_takes_its_shortest_form(long number, string hex)
        {
            byte[] encoded = ((Value)number).ToMessagePack();
            Assert.AreEqual(hex, BitConverter.ToString(encoded));
            Assert.AreEqual(number, Value.FromMessagePack(encoded).GetInt64());
        }

        [Test]
        public void Every_size_of_length_reads_back(
            [Values(0, 15, 16, 31, 32, 255, 256, 65535, 65536)] int size)
        {
            Value value = Value.Array(
                new string('x', size),
                new byte[size],
                Value.Array(new Value[size]),
                Value.Map(new Value[2 * size])).Copy();
            Assert.AreEqual(
                new[] { size, size, size, 2 * size },
                new[] { value[0].GetString().Length, value[1].GetBytes().Length, value[2].Count, value[3].Count });
        }

        [Test]
        public void A_value_reads_alike_before_and_after_encoding()
        {
            Value built = Value.Map(
                "at",
                Value.Array(-1.5f, 0.1),
                "name",
                "Zoë\n",
                "big",
                ulong.MaxValue,
                "key",
                new byte[] { 1, 2 },
                "on",
                true);
            foreach (Value value in new[] { built, built.Copy() })
            {
                Assert.AreEqual(
                    "{\"at\": [-1.5, 0.1], \"name\": \"Zoë?\", \"big\": 18446744073709551615, \"key\": <2 bytes>, \"on\": true}",
                    value.ToString());
                Assert.AreEqual(-1.5f, value["at"][0].GetSingle());
                Assert.IsTrue(value["name"].Is("Zoë\n"));
                Assert.IsFalse(value["name"].Is("Zoé\n"));
                Assert.IsFalse(value["big"].TryGetInt64(out _));
                Assert.IsTrue(value["missing"][3]["deeper"].IsNil);
            }
        }

        [Test]
        public void A_wrong_type_names_the_value()
        {
            Assert.AreEqual(
                "Expected an int, but the value is \"7\".",
                Assert.Throws<InvalidCastException>(() => ((Value)"7").GetInt32()).Message);
            Assert.IsFalse(((Value)(1L << 31)).TryGetInt32(out _));
            Assert.IsFalse(((Value)(-1)).TryGetUInt64(out _));
        }

        [Test]
        public void Values_tuples_and_arrays_become_args()
        {
            static string Describe(Args args) =>
                Value.FromMessagePack(new Encoder().Args(args).Span.ToArray()).ToString();
            Assert.AreEqual("[]", Describe(default));
            Assert.AreEqual("[7]", Describe((byte)7));
            Assert.AreEqual("[7, \"ann\", 1.5]", Describe(((short)7, "ann", 1.5f)));
            Assert.AreEqual("[1, 2, 3, 4, 5, 6, 7]", Describe((1, 2, 3, 4, 5, 6, 7)));
            Assert.AreEqual("[1, 2]", Describe(new Value[] { 1, 2 }));
            Assert.AreEqual("[[1, 2]]", Describe(Value.Array(1, 2)));
        }

        [Test]
        public void Damaged_bytes_are_refused_or_can_be_read_whole()
        {
            var random = new Random(1);
            byte[] good = Value.Array(
                1,
                -300,
                "text",
                new byte[3],
                Value.Map("a", Value.Array(1.5, Value.Nil))).ToMessagePack();
            int refused = 0;
            for (int i = 0; i < 5000; i++)
            {
                byte[] bytes = good.ToArray();
                bytes[random.Next(bytes.Length)] = (byte)random.Next(256);
                try
                {
                    Assert.IsNotEmpty(Value.FromMessagePack(bytes).ToString());
                }
                catch (ArgumentException error) when (error.ParamName == "encoded")
                {
                    refused++;
                }
            }

            Assert.That(refused, Is.InRange(1000, 4000));
        }

        [Test]
        public void Printable_text_is_cut_between_characters()
        {
            Assert.AreEqual(
                "a?\U0001F600", Wire.Text.MakePrintable("a\u001b\U0001F600\U0001F600", 9));
        }
    }
}
