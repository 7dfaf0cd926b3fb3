using System;
using System.Collections.Generic;
using System.Text;
using Crier.Requests;
using Crier.Transports;
using NUnit.Framework;

namespace Crier.Tests
{
    [TestFixture]
    public sealed class InputTests
    {
        [TestCase("lobby/+", "lobby/ann", true)]
        [TestCase("lobby/+", "lobby/", true)]
        [TestCase("lobby/+", "lobby", false)]
        [TestCase("lobby/+/score", "lobby//score", true)]
        [TestCase("lobby/#", "lobby", true)]
        [TestCase("lobby/#", "lobby2", false)]
        [TestCase("#", "$broker", false)]
        [TestCase("$broker/#", "$broker/x", true)]
        public void Patterns_match_as_in_the_broker(string pattern, string topic, bool matches)
        {
            var tree = new PatternTree<string>();
            var found = new List<string>();
            tree.Set(pattern, pattern);
            tree.Match(topic.Split('/'), found);
            tree.Set(pattern, null);
            tree.Match(topic.Split('/'), found);
            Assert.AreEqual(matches ? 1 : 0, found.Count);
        }

        [Test]
        public void A_bad_topic_or_pattern_has_a_reason()
        {
            StringAssert.Contains("empty", Topics.FindTopicProblem(null));
            StringAssert.Contains("control", Topics.FindTopicProblem("a\u0085"));
            StringAssert.Contains("surrogate", Topics.FindTopicProblem("a\ud83d"));
            StringAssert.Contains("512", Topics.FindTopicProblem(new string('é', 257)));
            StringAssert.Contains("reserved", Topics.FindTopicProblem("$x"));
            StringAssert.Contains("whole level", Topics.FindPatternProblem("a/b+"));
            StringAssert.Contains("last level", Topics.FindPatternProblem("#/a"));
            StringAssert.Contains("/", Topics.FindLevelProblem("a/b"));
            Assert.IsNull(Topics.FindLevelProblem(new string('é', 256)));
        }

        [Test]
        public void A_level_is_found_by_its_index()
        {
            Assert.AreEqual("ann", Topics.GetLevel("lobby/ann/score", 1).ToString());
            Assert.AreEqual("score", Topics.GetLevel("lobby/ann/score", 2).ToString());
            Assert.AreEqual("", Topics.GetLevel("lobby/ann/score", 3).ToString());
        }

        [TestCase("example.org", "example.org", 7477)]
        [TestCase("tls://example.org:1", "example.org", 1)]
        [TestCase("[::1]:7", "::1", 7)]
        [TestCase("wss://example.org/crier?a=1", "example.org", 443)]
        public void An_address_gives_a_host_and_a_port(string address, string name, int port)
        {
            var host = new Host(address);
            Assert.AreEqual((name, port), (host.Name, host.Port));
        }

        [Test]
        public void A_bad_address_is_quoted(
            [Values("", "a:b", "a:0", "a:70000", "http://a", "unix:/run/crier", "a:1/path", "a b:1")] string address)
        {
            StringAssert.Contains(
                $"\"{address}\"",
                Assert.Throws<ArgumentException>(
                    () => new CrierClient("a:1, " + address).Dispose()).Message);
        }

        [TestCase("Play.example.org", true)]
        [TestCase("a.play.example.org", false)]
        [TestCase("example.org", false)]
        [TestCase("10.0.0.1", true)]
        [TestCase("10.0.0.2", false)]
        public void A_certificate_is_for_its_alternative_names(string host, bool isIncluded)
        {
            byte[] names = Encoding.GetEncoding("latin1").GetBytes(
                "\x30\u0081\x15\u0082\r*.example.org\u0087\x04\n\0\0\x01");
            Assert.AreEqual(isIncluded, CertificateNames.Include(names, host));
            for (int size = 0; size < 18; size++)
            {
                Assert.IsFalse(CertificateNames.Include(names.AsSpan(0, size).ToArray(), host));
            }
        }

        [Test]
        public void A_bad_option_is_named()
        {
            static string Refuse(CrierOptions options) =>
                Assert.Catch<ArgumentException>(
                    () => new CrierClient(options: options).Dispose()).Message;
            StringAssert.Contains("Name", Refuse(new CrierOptions { Name = "ann\n" }));
            StringAssert.Contains("MaxQueue", Refuse(new CrierOptions { MaxQueue = 0 }));
            StringAssert.Contains(
                "not the name of a file",
                Refuse(new CrierOptions { TrustedCertificates = "ca.pem" }));
        }
    }
}
