#nullable enable
using System;
using System.Collections.Generic;
using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;

namespace Crier.Transports
{
    /// <summary>
    /// Checks a broker's certificate, against the system's authorities or else the program's own.
    /// </summary>
    internal sealed class Trust
    {
        private const string ServerAuthentication = "1.3.6.1.5.5.7.3.1";
        private const X509ChainStatusFlags UnknownRoot =
            X509ChainStatusFlags.UntrustedRoot | X509ChainStatusFlags.PartialChain;

        private readonly List<X509Certificate2> _trusted = new List<X509Certificate2>();

        public Trust(string? pem)
        {
            const string Problem =
                "TrustedCertificates must be the text of one or more certificates in PEM, not the name of a file.";
            if (pem == null)
            {
                return;
            }

            try
            {
                foreach (Match match in Regex.Matches(pem, "-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----"))
                {
                    _trusted.Add(
                        new X509Certificate2(Convert.FromBase64String(match.Groups[1].Value)));
                }
            }
            catch (Exception error) when (error is FormatException or CryptographicException)
            {
                throw new ArgumentException(Problem, error);
            }

            if (_trusted.Count == 0)
            {
                throw new ArgumentException(Problem);
            }
        }

        /// <summary>Returns why the certificate is refused, or null.</summary>
        public string? FindProblem(
            string host, X509Certificate? certificate, X509Chain? presented, SslPolicyErrors errors)
        {
            using X509Certificate2? leaf = certificate == null
                ? null
                : new X509Certificate2(certificate.GetRawCertData());
            if (leaf == null || (errors & ~SslPolicyErrors.RemoteCertificateChainErrors) != 0
                || (errors != SslPolicyErrors.None && !CertificateNames.Include(leaf, host)))
            {
                return $"the broker's certificate does not have {host} among its alternative names";
            }

            try
            {
                bool isTrusted = _trusted.Count == 0
                    ? errors == SslPolicyErrors.None
                    : LeadsToTrusted(leaf, presented);
                return isTrusted
                    ? null
                    : "the broker's certificate has expired, or is not from a trusted authority";
            }
            catch (Exception error) when (error is CryptographicException or NotSupportedException)
            {
                return "the broker's certificate cannot be checked (on Mono, an authority in "
                    + $"TrustedCertificates must use RSA): {error.Message}";
            }
        }

        private bool IsTrusted(X509Certificate2 certificate) =>
            _trusted.Exists(trusted => trusted.RawData.AsSpan().SequenceEqual(certificate.RawData));

        /// <summary>
        /// .NET Standard cannot replace the roots, so we allow any root and then look for one of
        /// ours.
        /// </summary>
        private bool LeadsToTrusted(X509Certificate2 leaf, X509Chain? presented)
        {
            if (IsTrusted(leaf))
            {
                return leaf.NotBefore <= DateTime.Now && DateTime.Now <= leaf.NotAfter;
            }

            using var chain = new X509Chain();
            chain.ChainPolicy.RevocationMode = X509RevocationMode.NoCheck;
            chain.ChainPolicy.ApplicationPolicy.Add(new Oid(ServerAuthentication));
            chain.ChainPolicy.ExtraStore.AddRange(_trusted.ToArray());
            if (presented != null)
            {
                chain.ChainPolicy.ExtraStore.AddRange(presented.ChainPolicy.ExtraStore);
                foreach (X509ChainElement element in presented.ChainElements)
                {
                    chain.ChainPolicy.ExtraStore.Add(element.Certificate);
                }
            }

            chain.Build(leaf);
            bool isAnchored = false;
            foreach (X509ChainElement element in chain.ChainElements)
            {
                isAnchored |= IsTrusted(element.Certificate);
            }

            return isAnchored
                && Array.TrueForAll(
                    chain.ChainStatus, status => (status.Status & ~UnknownRoot) == 0);
        }
    }
}
